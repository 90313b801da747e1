// The panel of inputs: the few that matter first, and the rest one click deeper.
function control(view, key, isShown = () => true) {
  const { state } = view;
  const made =
    key === "model"
      ? modelPicker(
          view,
          key,
          () => state.get(key),
          (model) => view.change({ model }),
        )
      : ("min" in FIELDS[key] ? numberControl : choiceControl)(view, key);
  view.controls.set(key, { ...made, isShown });
  return made.element;
}

function inputsPanel(view) {
  const { state } = view;
  const { t } = view.locale;
  const whenAgent = (key, also = () => true) => control(view, key, () => state.isAgent && also());
  const modes = FIELDS.mode.options.map((mode) => button(t(`mode.${mode}`), () => view.change({ mode })));
  const deeper = h(
    "details",
    {
      open: ["cache", "context", "trim", "pause-every-steps"].some(
        (key) => key in state.given || key in state.rejected,
      ),
    },
    h("summary", {}, t("deeper")),
    whenAgent("cache"),
    whenAgent("hit-percent", () => state.get("cache") !== "off"),
    whenAgent("seconds-per-step"),
    whenAgent("pause-every-steps"),
    whenAgent("pause-minutes", () => state.get("pause-every-steps") > 0),
    whenAgent("context"),
    [...new Set(Object.values(CONTEXT_KEYS).flat())].map((key) =>
      whenAgent(key, () => CONTEXT_KEYS[state.get("context")].includes(key)),
    ),
    whenAgent("trim"),
    whenAgent("max-tool-output-tokens", () => state.get("trim") === "on"),
  );
  view.deeper = deeper;
  view.onShow.push(() => {
    modes.forEach((toggle, n) =>
      toggle.setAttribute("aria-pressed", String(FIELDS.mode.options[n] === state.get("mode"))),
    );
    deeper.hidden = !state.isAgent;
  });
  return h(
    "div",
    { class: "card inputs" },
    h("h2", { class: "unseen" }, t("inputs")),
    h("div", { class: "toggle", role: "group", "aria-label": t("label.mode") }, modes),
    control(view, "model"),
    ["preset", "steps", "initial-tokens", "added-tokens-per-step", "output-tokens-per-step", "per-day"].map((key) =>
      whenAgent(key),
    ),
    ["input-tokens", "output-tokens", "requests-per-day"].map((key) => control(view, key, () => !state.isAgent)),
    deeper,
  );
}
