// <loopcost-calculator>. With the `page` attribute it is the whole page, and keeps its state in the address.
const SHEET = new CSSStyleSheet(); // A strict content security policy allows this, where it would block <style>.
SHEET.replaceSync(STYLES);

class Calculator extends HTMLElement {
  static observedAttributes = [...Object.keys(FIELDS), "lang", "theme", "view"];
  #view;
  #onHistory = () => this.hasAttribute("page") && this.rebuild();

  connectedCallback() {
    if (!this.shadowRoot) this.attachShadow({ mode: "open" }).adoptedStyleSheets = [SHEET];
    addEventListener("popstate", this.#onHistory);
    this.rebuild();
  }

  disconnectedCallback() {
    removeEventListener("popstate", this.#onHistory);
    this.#view.stop();
  }

  attributeChangedCallback() {
    if (this.#view && this.isConnected) this.rebuild();
  }

  rebuild() {
    this.#view?.stop();
    this.#view = new View(this);
  }
}

if (!customElements.get("loopcost-calculator")) customElements.define("loopcost-calculator", Calculator);
