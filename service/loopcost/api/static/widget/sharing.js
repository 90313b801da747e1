// Ways to take the result elsewhere.
function curlCommand({ state }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return `curl ${quoted(new URL("estimate", API).href)} -H 'content-type: application/json' -d ${quoted(JSON.stringify(state.scenario()))}`;
}

function embedCode({ state, locale }) {
  const escaped = (text) => String(text).replace(/[&"<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const values = { ...state.given, model: state.get("model"), models: comparedModels(state).join(), lang: locale.code };
  const attributes = Object.entries(values).map(([name, value]) => ` ${name}="${escaped(value)}"`);
  return `<script src="${escaped(new URL("widget.js", API).href)}"><\/script>\n<loopcost-calculator${attributes.join("")}></loopcost-calculator>`;
}

const comparedModels = (state) => [...new Set([...state.listed, state.get("model")])];

function sharing(view) {
  const { t } = view.locale;
  const note = h("span", { class: "hint", role: "status" });
  const code = h("textarea", { readonly: true, rows: 3, hidden: true, "aria-label": t("share.code") });
  const copy = (text) => async () => {
    code.value = text(view);
    code.hidden = false;
    try {
      await navigator.clipboard.writeText(code.value);
      note.textContent = t("share.copied");
    } catch {
      code.select(); // Browsers give the clipboard only to secure pages.
      note.textContent = t("share.selected");
    }
  };
  view.onShow.push(() => {
    code.hidden = true;
    note.textContent = "";
  });
  const reference = h("a", { href: new URL("docs", API).href }, t("share.api"));
  return h(
    "div",
    { class: "share" },
    h(
      "div",
      { class: "row" },
      button(t("share.curl"), copy(curlCommand)),
      button(t("share.embed"), copy(embedCode)),
      reference,
      note,
    ),
    code,
  );
}
