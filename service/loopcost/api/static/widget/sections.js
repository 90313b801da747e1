// What to do about the bill, and what the status line costs.
const SITUATIONS = {
  topic: ["restart"],
  side: ["status_small_model", "status_notes"],
  tools: ["trim_tool_output"],
  prompt: ["cache", "cache_lifetime"],
  best: ["combination"],
};

function optionSentence({ t, number }, { combines, scenario: { session, status_line: line } }) {
  const sizes = {
    every_steps: 1,
    ...session?.context,
    cap: session?.max_tool_output_tokens,
    minutes: session?.cache?.ttl_seconds / 60,
  };
  const values = {
    ...Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, number(size)])),
    model: line?.notes_model,
  };
  return combines.map((change) => t(`change.${change}`, values)).join(" ");
}

function situation(view, name, { answer, problem }) {
  const { t, money, percent } = view.locale;
  const option = answer?.options.find(({ change }) => SITUATIONS[name].includes(change));
  const title = h("h3", {}, t(`situation.${name}`));
  if (!option)
    return name === "best"
      ? []
      : [title, h("p", { class: "soft" }, problem ? view.explain(problem) : t(`situation.${name}-none`))];
  const share = percent(option.saving_percent ?? "0", option.cost);
  const apply = {
    class: option.costs_more ? "" : "primary",
    "data-key": "apply",
    "aria-label": `${t("apply")}: ${t(`situation.${name}`)}`,
  };
  return [
    title,
    h("p", {}, optionSentence(view.locale, option)),
    h("p", { class: "hint" }, t(`situation.${name}-cost`)),
    h(
      "p",
      { class: "verdict" },
      h(
        "b",
        { class: option.costs_more ? "bad" : "good" },
        t(option.costs_more ? "compare.more" : "compare.saves", { percent: share }),
      ),
      h(
        "span",
        {},
        t(name === "side" ? "verdict.status" : "verdict.task", {
          before: money(answer.cost),
          after: money(option.cost),
        }),
      ),
    ),
    button(t("apply"), () => view.apply(changesFor(option)), apply),
  ];
}

function statusCosts(view, { status_line: line, warnings }) {
  const { t, money, number, percent } = view.locale;
  const side = (name) =>
    h(
      "div",
      { class: line.source === name ? "side chosen" : "side" },
      h("h3", {}, t(`status-source.${name}`), line.source === name && h("span", { class: "tag" }, t("status.in-use"))),
      h("p", { class: "figure" }, money(line[name].cost)),
      h(
        "p",
        { class: "hint" },
        t("status.reads", { tokens: number(line[name].input_tokens), model: line[name].model }),
      ),
    );
  const more = line.saving_percent?.startsWith("-");
  return [
    h("div", { class: "sides" }, side("history"), side("notes")),
    line.saving_percent &&
      h(
        "p",
        {},
        h(
          "b",
          { class: more ? "bad" : "good" },
          t(more ? "status.more" : "status.saves", { percent: percent(line.saving_percent, line.notes.cost) }),
        ),
      ),
    warningList(
      view,
      warnings.filter(({ code }) => code !== "cache_not_modelled"),
    ),
  ];
}
