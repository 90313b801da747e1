// What to do about the bill, the status line, and ways to take the result elsewhere.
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

function statusCosts({ locale: { t, money, number, percent } }, { status_line: line }) {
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
  ];
}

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
