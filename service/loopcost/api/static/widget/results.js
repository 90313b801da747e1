// The cost of a task, a day and a month, and why it is that large.
function totals(view, answer) {
  const { t, money, number } = view.locale;
  const { session } = answer;
  const figure = (name, amount) =>
    h("div", { class: name }, h("dt", {}, t(`cost.${name}`)), h("dd", {}, money(amount)));
  const bar = (label, tokens, kind) =>
    h(
      "div",
      { class: "bar" },
      h("span", {}, label),
      h("b", {}, number(tokens)),
      h("i", {
        class: kind,
        style: { width: `${(100 * tokens) / Math.max(session.input_tokens, session.transcript_tokens, 1)}%` },
      }),
    );
  return [
    h(
      "dl",
      { class: "totals" },
      figure(session ? "task" : "request", answer.cost),
      figure("day", answer.per_day),
      figure("month", answer.per_month),
    ),
    session && [
      h(
        "h2",
        {},
        t("headline", { billed: number(session.input_tokens), transcript: number(session.transcript_tokens) }),
      ),
      h("p", { class: "soft" }, t("why")),
      bar(t("bar.transcript"), session.transcript_tokens, "output"),
      bar(t("bar.billed"), session.input_tokens, "input"),
    ],
    answer.status_line && h("p", { class: "soft" }, t("status.included", { cost: money(answer.status_line.cost) })),
    warningList(view, answer.warnings),
    h("p", { class: "hint" }, `${answer.lines[0]?.model ?? answer.scenario.model} · `, pricesDate(view, answer.prices)),
  ];
}

const pricesDate = ({ locale }, prices) => locale.t("prices", { date: locale.date(prices.as_of) });

// A code that a language has no words for is shown in the API's own English.
function warningList({ locale: { t, has, number } }, warnings) {
  const texts = warnings.map(({ code, message, model, step }) => {
    const key = `warning.${code}${step ? "-step" : ""}`;
    return has(key) ? t(key, { model, step: step && number(step) }) : message;
  });
  return (
    texts.length > 0 &&
    h(
      "ul",
      { class: "warnings" },
      [...new Set(texts)].map((text) => h("li", {}, text)),
    )
  );
}

function comparisonTable(view, answer) {
  const { state } = view;
  const { t, has, money, percent } = view.locale;
  const columns = [state.isAgent ? "cost.task" : "cost.request", "cost.day", "cost.month", "compare.reference"].map(
    (key) => t(key),
  );
  const remove = (model) => {
    const kept = [...answer.results, ...answer.unpriced].map((row) => row.model).filter((name) => name !== model);
    const label = t("compare.remove", { model });
    const canRemove = !view.fixedModels && model !== state.get("model");
    return (
      canRemove &&
      button("×", () => view.change({ models: kept.join() }), { class: "remove", "aria-label": label, title: label })
    );
  };
  const reference = ({ model, per_month: month, saving_percent: saving }, cost) => {
    if (saving === null) return h("div", {}, t("compare.no-reference"), h("small", {}, model));
    const more = saving.startsWith("-");
    const verdict = t(more ? "compare.more" : "compare.saves", { percent: percent(saving, cost) });
    return h(
      "div",
      {},
      h("b", { class: more ? "bad" : "good" }, verdict),
      ` ${t("compare.against", { cost: money(month) })}`,
      h("small", {}, model),
    );
  };
  const row = ({ model, cost, per_day: day, per_month: month, references, warnings }) =>
    h(
      "tr",
      { class: !view.tableOnly && model === state.get("model") && "chosen" },
      h(
        "th",
        { scope: "row" },
        view.tableOnly ? model : button(model, () => view.change({ model }), { class: "link", "data-key": model }),
        remove(model),
        h(
          "div",
          {},
          warnings.filter((code) => has(`tag.${code}`)).map((code) => h("span", { class: "tag" }, t(`tag.${code}`))),
        ),
      ),
      [cost, day, month].map((amount, n) =>
        h("td", { class: n === 2 ? "amount month" : "amount", "data-label": columns[n] }, money(amount)),
      ),
      h(
        "td",
        { class: "references" },
        references.map((other) => reference(other, cost)),
      ),
    );
  const unpriced = ({ model, ...problem }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, model, remove(model)),
      h("td", { colspan: 4, class: "references bad" }, view.explain(problem)),
    );
  // What a row's own tag says, or the totals above, is not said again.
  const warnings = answer.warnings.filter(
    ({ code }) =>
      code !== "equal_token_counts" && (view.tableOnly || !["cache_not_modelled", "bundled_prices"].includes(code)),
  );
  return [
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          h("th", { scope: "col" }, t("label.model")),
          columns.map((name, n) => h("th", { scope: "col", class: n < 3 && "amount" }, name)),
        ),
      ),
      h("tbody", {}, answer.results.map(row), answer.unpriced.map(unpriced)),
    ),
    warningList(view, warnings),
    h("p", { class: "hint" }, `${workload(view)} ${t("compare.tokens")} `, pricesDate(view, answer.prices)),
  ];
}

function workload({ state, locale: { t, number } }) {
  const value = (key) => number(state.get(key));
  if (!state.isAgent)
    return t("compare.for-requests", {
      count: value("requests-per-day"),
      input: value("input-tokens"),
      output: value("output-tokens"),
    });
  if (state.hasPreset)
    return t("compare.for-preset", { count: value("per-day"), preset: t(`preset.${state.get("preset")}`) });
  return t("compare.for-tasks", { count: value("per-day"), steps: value("steps") });
}
