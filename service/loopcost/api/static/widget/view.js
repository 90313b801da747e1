// Keeps what is shown in line with the state: it asks the API after each change, and shows the answers.
const DEBOUNCE_MS = 200;

class View {
  controls = new Map();
  onShow = [];
  #channels = {};
  #refusal = {}; // What the API said of a field.
  #outages = new Map();
  #timer;

  constructor(host) {
    const address = new URLSearchParams(location.search);
    this.isPage = host.hasAttribute("page");
    const read = (name) => (this.isPage ? address.get(name) : host.getAttribute(name));
    this.host = host;
    this.root = host.shadowRoot;
    this.state = new State(read);
    this.style = { lang: read("lang"), theme: read("theme") };
    this.locale = localeFor(read("lang"), ...(this.isPage ? navigator.languages : [host.closest("[lang]")?.lang]));
    this.theme = ["light", "dark"].includes(read("theme")) ? read("theme") : "auto";
    this.tableOnly = !this.isPage && read("view") === "table";
    this.fixedModels = this.tableOnly || (!this.isPage && "models" in this.state.given);
    if (this.isPage) {
      Object.assign(document.documentElement, { lang: this.locale.code }).dataset.theme = this.theme;
      document.title = `loopcost · ${this.locale.t("title")}`;
    }
    layOut(this);
    this.#show();
    this.#refresh();
  }

  change(changes) {
    const { given, rejected } = this.state;
    const dropped = "preset" in changes ? PRESET_KEYS : "model" in changes ? ["status-model"] : [];
    for (const key of [...dropped, ...Object.keys(changes)]) {
      delete given[key];
      delete rejected[key];
    }
    if ("models" in changes) given.model = this.state.get("model"); // Or a reload would choose the first of the list.
    Object.assign(given, changes);
    this.#refusal = {};
    fill(this.applied);
    this.#show();
    this.stop(); // A reply to the old values may not land in the wait below.
    this.#showWaiting(true);
    this.#timer = setTimeout(() => {
      this.#record("replaceState");
      this.#refresh();
    }, DEBOUNCE_MS);
  }

  reject(key, text) {
    this.state.rejected[key] = text;
    this.stop();
    this.#show();
    this.#refresh();
  }

  apply(changes) {
    const { t } = this.locale;
    const before = { ...this.state.given };
    this.#record("pushState");
    this.change(changes);
    this.deeper.open ||= !("status-source" in changes);
    const undo = () => {
      this.state.given = before;
      this.change({});
    };
    const isApart = "status-source" in changes && this.state.get("status-counted") === "off";
    fill(this.applied, t(isApart ? "applied-apart" : "applied"), button(t("undo"), undo));
    this.applied.lastChild.focus({ preventScroll: true }); // The button that was pressed is about to go.
  }

  restyle(name, value) {
    this.style[name] = value;
    this.#record("replaceState");
    this.host.rebuild();
    this.root.querySelector(`[data-key=${name}]`).focus();
  }

  stop() {
    clearTimeout(this.#timer);
    Object.values(this.#channels).forEach((channel) => channel.cancel());
  }

  explain({ code, detail, suggestions }) {
    const { t, has } = this.locale;
    const near = suggestions?.length ? ` ${t("problem.suggestion", { model: suggestions[0] })}` : "";
    return has(`problem.${code}`) ? t(`problem.${code}`) + near : detail;
  }

  #record(method) {
    if (!this.isPage) return;
    const query = new URLSearchParams(
      Object.entries({ ...this.state.given, ...this.style }).filter(([, value]) => value != null),
    );
    history[method](null, "", query.size ? `?${query}` : location.pathname);
  }

  // What is wrong with the values that are in use, by field.
  #faults() {
    const { t, number } = this.locale;
    const faults = {};
    for (const key of Object.keys(this.state.rejected)) {
      const { min, max, options, fraction } = FIELDS[key];
      if (this.controls.get(key)?.isShown() === false) continue;
      faults[key] = options
        ? t("fault.choice", { options: options.join(", ") })
        : t(fraction ? "fault.fraction" : "fault.number", {
            min: number(min),
            max: number(max),
            example: number(fraction ? 92.5 : Math.min(54000, max / 4)),
          });
    }
    if (this.state.isAgent && this.state.pauses.length > MAX_PAUSES)
      faults["pause-every-steps"] ??= t("fault.pauses", { max: MAX_PAUSES });
    return faults;
  }

  #show() {
    const faults = { ...this.#refusal, ...this.#faults() };
    for (const [key, { element, show, complain, isShown }] of this.controls) {
      element.hidden = !isShown();
      show();
      complain(faults[key]);
      if (faults[key] && this.deeper.contains(element)) this.deeper.open = true;
    }
    this.onShow.forEach((show) => show());
  }

  #ask(name, path, scenario, show) {
    (this.#channels[name] ??= new Channel()).ask(path, { scenario: JSON.stringify(scenario) }, (result) => {
      if (result.problem?.outage) this.#outages.set(name, result.problem);
      else this.#outages.delete(name);
      const [outage] = this.#outages.values();
      if (!outage || !this.banner.firstChild)
        fill(this.banner, outage && [this.explain(outage), button(this.locale.t("retry"), () => this.#refresh())]);
      show(result);
      this.#showWaiting(Object.values(this.#channels).some((channel) => channel.isWaiting));
    });
    this.#showWaiting(true);
  }

  // Until the replies come, the figures are those of the old inputs. They fade if that takes long.
  #showWaiting(isWaiting) {
    this.app.classList.toggle("waiting", isWaiting);
  }

  // A figure is never left standing beside inputs that it was not computed from.
  #withhold(message) {
    fill(this.tableOnly ? this.table : this.totals, h("p", { class: "soft" }, message));
    fill(this.chart);
    fill(this.ticker);
  }

  #refresh() {
    const { state } = this;
    const { t } = this.locale;
    this.#outages.clear();
    fill(this.banner);
    this.#showWaiting(false);
    const [fault] = Object.entries(this.#faults());
    if (fault) {
      [this.table, this.status, ...Object.values(this.situations)].forEach((box) => fill(box));
      this.csv.hidden = true;
      return this.#withhold(`${t(`label.${fault[0]}`)}: ${fault[1]}`);
    }
    const scenario = state.scenario();
    const or = (problem) =>
      problem && h("p", { class: "soft" }, problem.outage ? t("unavailable") : this.explain(problem));
    const comparison = {
      ...scenario,
      model: undefined,
      models: this.tableOnly && state.listed.length ? state.listed : comparedModels(state),
      limit: 500,
    };
    this.csv.href = urlOf("compare", { scenario: JSON.stringify(comparison), format: "csv" });
    this.csv.hidden = false;
    this.#ask("table", "compare", comparison, ({ answer, problem }) =>
      fill(this.table, or(problem) ?? comparisonTable(this, answer)),
    );
    if (this.tableOnly) return;
    this.#ask("totals", "estimate", { ...scenario, include_steps: state.isAgent }, (result) =>
      this.#showEstimate(result),
    );
    if (!state.isAgent) return;
    const advise =
      (...names) =>
      (result) =>
        names.forEach((name) =>
          fill(this.situations[name], result.problem?.outage ? null : situation(this, name, result)),
        );
    this.#ask("advice", "advice", scenario, advise("topic", "tools", "prompt", "best"));
    this.#ask("side", "advice", state.statusScenario(), advise("side"));
    this.#ask("status", "estimate", state.statusScenario(), ({ answer, problem }) =>
      fill(this.status, or(problem) ?? statusCosts(this, answer)),
    );
  }

  #showEstimate({ answer, problem }) {
    const { t, money } = this.locale;
    if (problem) {
      const key = problem.field?.split(".").at(-1).replaceAll("_", "-");
      this.#refusal = this.controls.has(key) ? { [key]: this.explain(problem) } : {};
      this.#withhold(problem.outage ? t("unavailable") : this.explain(problem));
    } else {
      const { model } = answer.scenario; // Its full name, by which the table knows it.
      if (model !== this.state.get("model"))
        return this.change({ model, "status-model": this.state.get("status-model") });
      this.state.learn(answer.scenario);
      fill(this.totals, totals(this, answer));
      fill(this.chart, answer.session && chart(this.locale, answer.session));
      fill(this.ticker, t("cost.month"), h("b", {}, money(answer.per_month)));
    }
    this.#show();
  }
}
