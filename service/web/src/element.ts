// <loopcost-calculator>. With the `page` attribute it is the whole page, and keeps its inputs in the address.
import { html, LitElement, unsafeCSS } from "lit";
import { Client } from "./api/client.ts";
import { Address, Attributes } from "./homes.ts";
import { Calculator } from "./state/calculator.ts";
import { KEYS } from "./state/fields.ts";
import { readChoice } from "./state/written.ts";
import { app, THEMES } from "./views/app.ts";
import { GROUPS } from "./views/inputs.ts";
import { Picker, type Pickers } from "./state/picker.ts";
import { monthOf, type ViewState } from "./views/screen.ts";
import { Sharing } from "./state/sharing.ts";
import { createLocale, ENGLISH, languageOf, type Locale, type Words } from "./words/locale.ts";

// The API is wherever this script came from. A module has no `currentScript`, and a classic script cannot even
// mention `import.meta`, but a stack trace names the script in both.
const source =
  (document.currentScript as HTMLScriptElement | null)?.src ||
  /https?:\/\/\S+(?=:\d+:\d+)/.exec(new Error().stack ?? "")?.[0];
const client = new Client(new URL(".", source ?? location.href));

// Its members are private, since frameworks set a property in place of an attribute of the same name.
class CalculatorElement extends LitElement {
  static override styles = unsafeCSS(STYLES);

  static override get observedAttributes() {
    return [...super.observedAttributes, ...KEYS, "lang", "theme", "view", "share"];
  }

  readonly #calculator = new Calculator(client, () => this.requestUpdate());
  readonly #sharing = new Sharing(this.#calculator);
  readonly #view: ViewState = { totalsAreInView: true, open: new Set() };
  readonly #pickers: Pickers = {
    model: new Picker(this.#calculator, (model) => model && this.#calculator.change({ model })),
    "status-model": new Picker(this.#calculator, (model) => this.#calculator.change({ "status-model": model })),
    "add-model": new Picker(this.#calculator, (model) => model && this.#calculator.addRow(model)),
  };
  readonly #watcher = new IntersectionObserver((entries) => this.#onSight(entries), { threshold: [0, 0.85] });
  #watched = new Set<Element>();
  #home?: Address | Attributes;
  #mustLoad = true;
  #language?: string;
  #locale?: Locale;
  #announced?: string;
  #hasJustApplied = false;

  readonly #reload = () => {
    this.#mustLoad = true;
    this.requestUpdate();
  };

  override attributeChangedCallback(): void {
    this.#reload();
  }

  override connectedCallback(): void {
    super.connectedCallback();
    if (this.hasAttribute("page")) addEventListener("popstate", this.#reload);
    this.#reload();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    removeEventListener("popstate", this.#reload);
    this.#watcher.disconnect();
    this.#watched.clear();
  }

  protected override firstUpdated(): void {
    // Applying advice changes what is under the pointer, so the second half of a double click must land on nothing.
    const guard = (event: Event) => {
      if (this.#hasJustApplied && (event as MouseEvent).detail > 1) {
        event.preventDefault();
        event.stopPropagation();
      } else this.#hasJustApplied = false;
    };
    this.renderRoot.addEventListener("click", guard, true);
  }

  protected override willUpdate(): void {
    const calculator = this.#calculator;
    const home = (this.#home ??= this.hasAttribute("page")
      ? new Address(calculator)
      : new Attributes(calculator, this));
    if (this.#mustLoad) home.load();
    this.#mustLoad = false;
    if (!this.hasUpdated && home instanceof Address)
      for (const [group, keys] of Object.entries(GROUPS))
        if (keys.some((key) => key in calculator.inputs.given)) this.#view.open.add(group);
    const around =
      home instanceof Address ? navigator.languages : [this.parentElement?.closest("[lang]")?.getAttribute("lang")];
    void this.#speak(languageOf([home.setting("lang"), ...around], Object.keys(LANGUAGES)));
  }

  protected override render() {
    const [home, locale] = [this.#home, this.#locale];
    if (!home || !locale) return html`<slot></slot>`;
    const address = home instanceof Address ? home : undefined;
    const theme =
      (home instanceof Attributes ? home.choice("theme", THEMES) : readChoice(home.setting("theme") ?? "", THEMES)) ??
      "auto";
    if (address) {
      Object.assign(document.documentElement, { lang: locale.code }).dataset.theme = theme;
      document.title = `loopcost · ${locale.t("title")}`;
    }
    return app(
      {
        calculator: this.#calculator,
        locale,
        theme,
        isPage: address !== undefined,
        view: this.#view,
        pickers: this.#pickers,
        sharing: this.#sharing,
        link: () => address?.link() ?? "",
        checkpoint: () => {
          this.#hasJustApplied = true;
          address?.checkpoint();
        },
        restyle: (name, value) => {
          address?.restyle(name, value);
          this.requestUpdate();
        },
        focus: (selector) => {
          this.requestUpdate();
          void this.updateComplete.then(() => this.renderRoot.querySelector<HTMLElement>(selector)?.focus());
        },
      },
      {
        hasFallback: this.childElementCount > 0,
        canShare: home instanceof Address || home.choice("share", ["off", "on"]) === "on",
      },
    );
  }

  protected override updated(): void {
    this.#home?.settle();
    this.renderRoot.querySelector("[role=option][aria-selected=true]")?.scrollIntoView({ block: "nearest" });
    const watched = new Set(this.renderRoot.querySelectorAll(".totals, .situation.side, .status-costs"));
    for (const element of this.#watched) if (!watched.has(element)) this.#watcher.unobserve(element);
    for (const element of watched) this.#watcher.observe(element);
    this.#watched = watched;
    this.#announce();
  }

  #onSight(entries: IntersectionObserverEntry[]): void {
    for (const { target, isIntersecting, intersectionRatio } of entries) {
      if (target.matches(".totals")) this.#view.totalsAreInView = intersectionRatio >= 0.85;
      else if (isIntersecting) this.#calculator.answers.askForStatus();
    }
    this.requestUpdate();
  }

  /** English is in the bundle. Another language is fetched, and English stands in if that fails. */
  async #speak(code: string): Promise<void> {
    if (code === this.#language) return;
    this.#language = code;
    const words = code === "en" ? undefined : (await client.json<Words>(`locales/${code}.json`)).answer;
    if (code !== this.#language) return;
    const wasSpeaking = this.#locale !== undefined;
    this.#locale = words ? createLocale(code, words) : ENGLISH;
    if (wasSpeaking) this.#calculator.reread(this.#locale);
    this.requestUpdate();
  }

  /** Tells the host of each new set of figures, once they are all of the inputs on screen. */
  #announce(): void {
    const { answers, inputs, scope } = this.#calculator;
    const [estimate, comparison] = [answers.shown("estimate"), answers.shown("comparison")];
    if (!comparison.isCurrent || !(scope.isTableOnly || estimate.isCurrent)) return;
    const figures = JSON.stringify([estimate.asked, comparison.asked, comparison.answer?.prices]);
    if (figures === this.#announced) return;
    this.#announced = figures;
    const headline = scope.isTableOnly ? undefined : estimate.answer;
    const detail = structuredClone({
      inputs: inputs.given,
      month: headline ? monthOf(headline) : null,
      estimate: headline ?? null,
      comparison: comparison.answer,
    });
    this.dispatchEvent(new CustomEvent("loopcost-change", { detail, bubbles: true, composed: true }));
  }
}

if (!customElements.get("loopcost-calculator")) customElements.define("loopcost-calculator", CalculatorElement);
