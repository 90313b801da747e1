// Elements are built, never parsed from markup, so that a model's name can only ever be text.
const SVG_TAGS = new Set(["svg", "path"]);

function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

// Replace what a box shows. The keyboard's focus returns to the control with the same data-key.
function fill(box, ...children) {
  const focused = box.getRootNode().activeElement;
  const hadFocus = focused && box.contains(focused);
  box.replaceChildren(...present(children));
  if (!hadFocus) return;
  const twin = [...box.querySelectorAll("[data-key]")].find((other) => other.dataset.key === focused.dataset.key);
  if (!twin) box.tabIndex = -1;
  (twin ?? box).focus({ preventScroll: true });
}

const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);
