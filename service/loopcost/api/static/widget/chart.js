// Tokens and cumulative cost by step. Amounts become numbers only to be drawn: every label is the API's own figure.
const METERS = ["cache_read", "input", "cache_write", "output", "requests"];
const MAX_COLUMNS = 250;

function plot(title, columns, valuesOf, top, topLabel, overlay) {
  const gap = columns.length > 80 ? 0 : 0.16;
  const floors = columns.map(() => 0);
  const layers = METERS.map((meter) => {
    const bars = columns.map((step, n) => {
      const height = (100 * Number(valuesOf(step)[meter] ?? 0)) / (top || 1);
      floors[n] += height;
      return height ? `M${n + gap / 2} ${100 - floors[n]}h${1 - gap}v${height}h${gap - 1}z` : "";
    });
    return h("path", { d: bars.join(""), class: meter });
  });
  const shapeRendering = gap ? "auto" : "crispEdges";
  const picture = h(
    "svg",
    {
      viewBox: `0 0 ${columns.length} 100`,
      preserveAspectRatio: "none",
      "shape-rendering": shapeRendering,
      "aria-hidden": "true",
    },
    layers,
  );
  return h(
    "div",
    {},
    h("h3", {}, title),
    h("p", { class: "hint" }, topLabel),
    h("div", { class: "plot" }, picture, overlay),
  );
}

function chart({ t, number, money }, session) {
  const { steps, context_window: limit } = session;
  const size = (step) => step.input_tokens + step.tokens.output;
  // A long session is thinned to the largest step of each stretch, so that no peak is lost.
  const stride = Math.ceil(steps.length / MAX_COLUMNS);
  const columns = Array.from({ length: Math.ceil(steps.length / stride) }, (_, n) =>
    steps.slice(n * stride, (n + 1) * stride).reduce((largest, step) => (size(step) >= size(largest) ? step : largest)),
  );
  const peak = Math.max(...columns.map(size));
  const limitInView = limit && limit <= peak * 2.5;
  const top = Math.max(peak, limitInView ? limit : 0) * 1.16;
  const marker = h(
    "div",
    { class: limitInView ? "limit" : "limit far", style: { top: `${limitInView ? 100 - (100 * limit) / top : 0}%` } },
    h(
      "span",
      {},
      limit ? t(limitInView ? "chart.limit" : "chart.limit-far", { tokens: number(limit) }) : t("chart.limit-unknown"),
    ),
  );
  const largestPrompt = Math.max(...steps.map((step) => step.prompt_tokens));
  const plots = [
    plot(
      t("chart.tokens"),
      columns,
      (step) => step.tokens,
      top,
      t("chart.peak", { tokens: number(largestPrompt) }),
      marker,
    ),
    plot(
      t("chart.cost"),
      columns,
      (step) => step.cumulative_by_meter,
      Number(session.cost) * 1.16,
      t("chart.total", { cost: money(session.cost) }),
    ),
  ];

  const readout = h("output", { class: "hint" });
  const cursor = h("input", {
    type: "range",
    min: 1,
    max: steps.length,
    value: steps.length,
    "data-key": "step",
    "aria-label": t("chart.look"),
  });
  const read = () => {
    const step = steps[cursor.value - 1];
    readout.textContent = t("chart.step", {
      step: number(step.step),
      tokens: number(step.input_tokens),
      cost: money(step.cost),
      total: money(step.cumulative_cost),
    });
  };
  cursor.addEventListener("input", read);
  read();
  for (const box of plots) {
    box.append(
      h(
        "p",
        { class: "axis hint" },
        [1, steps.length].map((step) => h("span", {}, t("chart.axis", { step: number(step) }))),
      ),
    );
    box.addEventListener("pointermove", (event) => {
      const { left, width } = box.getBoundingClientRect();
      cursor.value = Math.ceil(((event.clientX - left) / width) * steps.length);
      read();
    });
  }
  const costs = steps.at(-1).cumulative_by_meter;
  const used = METERS.filter((meter) => (costs[meter] ?? "0") !== "0");
  return [
    h("div", { class: "plots" }, plots),
    h(
      "ul",
      { class: "legend" },
      used.map((meter) =>
        h("li", {}, h("i", { class: meter }), `${t(`meter.${meter}`)} `, h("b", {}, money(costs[meter]))),
      ),
    ),
    h("div", { class: "readout" }, cursor, readout),
  ];
}
