// Builds the cards, and gives the view the boxes that its answers go into.
function layOut(view) {
  const { t } = view.locale;
  const box = (attributes) => h("div", attributes);
  const card = (title, ...children) => h("div", { class: "card" }, h("h2", {}, t(title)), children);
  view.banner = box({ class: "banner", role: "alert" });
  view.applied = box({ class: "row applied", role: "status" });
  view.totals = box({ class: "card results", "aria-live": "polite" });
  view.chart = box({ class: "card chart" });
  view.table = box();
  view.status = box();
  view.ticker = box({ class: "ticker", "aria-hidden": "true" });
  view.csv = h("a", { class: "button", download: true }, t("compare.csv"));
  view.situations = Object.fromEntries(
    Object.keys(SITUATIONS).map((name) => [name, box({ class: `situation ${name}` })]),
  );
  const add = (name) => view.change({ models: [...new Set([...comparedModels(view.state), name])].join() });
  const adder = !view.fixedModels && modelPicker(view, "add-model", () => "", add).element;
  const compare = card("compare", view.table, h("div", { class: "row foot" }, adder, view.csv));
  const full = () => {
    const advice = card("situations", h("div", { class: "situations" }, Object.values(view.situations)), view.applied);
    const statusKeys = [
      "status-updates",
      "status-history-tokens",
      "status-notes-tokens",
      "status-source",
      "status-cache",
      "status-counted",
    ];
    const statusInputs = h(
      "div",
      {},
      statusKeys.map((key) => control(view, key, () => view.state.isAgent)),
    );
    const status = card(
      "status",
      h("p", { class: "soft" }, t("status.why")),
      h("div", { class: "status" }, statusInputs, view.status),
    );
    view.onShow.push(() => [advice, status, view.chart].forEach((part) => (part.hidden = !view.state.isAgent)));
    const inputs = inputsPanel(view);
    inputs.append(view.ticker);
    // On a phone, the total follows the inputs once it has scrolled away.
    new IntersectionObserver(([{ isIntersecting }]) => (view.ticker.hidden = isIntersecting), {
      threshold: 0.85,
    }).observe(view.totals);
    return [h("div", { class: "top" }, view.totals, inputs, view.chart), advice, compare, status, sharing(view)];
  };
  const app = h("div", { class: view.isPage ? "app page" : "app", lang: view.locale.code, "data-theme": view.theme });
  app.append(...present([view.isPage && masthead(view), view.banner, view.tableOnly ? compare : full()]));
  view.root.replaceChildren(app);
  view.app = app;
  fill(view.tableOnly ? view.table : view.totals, h("p", { class: "soft" }, t("loading")));
}

function masthead(view) {
  const { t, code } = view.locale;
  const choice = (name, options, value) =>
    h(
      "select",
      {
        "aria-label": t(`label.${name}`),
        "data-key": name,
        onchange: (event) => view.restyle(name, event.target.value),
      },
      options.map(([option, label]) => h("option", { value: option, selected: option === value }, label)),
    );
  return [
    h(
      "div",
      { class: "row masthead" },
      h("b", {}, "loopcost"),
      choice(
        "lang",
        Object.entries(LANGUAGES).map(([language, words]) => [language, words.language]),
        code,
      ),
      choice(
        "theme",
        ["auto", "light", "dark"].map((theme) => [theme, t(`theme.${theme}`)]),
        view.theme,
      ),
    ),
    h("h1", {}, t("title")),
    h("p", { class: "soft lead" }, t("lead")),
  ];
}
