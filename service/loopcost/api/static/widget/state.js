// The calculator's state. Each key is both an attribute of the element and a parameter of the page's address.
const MAX_TOKENS = 1e9;
const MAX_PAUSES = 60; // More would not fit in an address.
const numberField = (value, min, max, slider) => ({ value, min, max, slider });
const choiceField = (...options) => ({ value: options[0], options });

const FIELDS = {
  mode: choiceField("agent", "simple"),
  model: { value: "anthropic:claude-sonnet-4-6" },
  models: {
    value:
      "anthropic:claude-sonnet-4-6,openai:gpt-5.4,cheaptokens:GLM-5.3-Flash,cheaptokens:DeepSeek-V4-Flash,cheaptokens:MiniMax-M2.7",
  },
  preset: choiceField("none", "claude-code", "codex", "mini-swe-agent"),
  steps: numberField(50, 1, 1e4, 500),
  "initial-tokens": numberField(3000, 0, MAX_TOKENS, 1e5),
  "added-tokens-per-step": numberField(2000, 0, MAX_TOKENS, 2e4),
  "output-tokens-per-step": numberField(400, 0, MAX_TOKENS, 8000),
  "per-day": numberField(10, 0, 1e9, 1000),
  cache: choiceField("off", "on", "300", "3600"),
  "hit-percent": { ...numberField(100, 0, 100), fraction: true },
  "seconds-per-step": numberField(15, 0, 86400),
  "pause-every-steps": numberField(0, 0, 1e4),
  "pause-minutes": numberField(10, 0, 1e4),
  context: choiceField("all", "restart", "compact", "window", "mask"),
  "keep-steps": numberField(10, 1, 1e4),
  "every-steps": numberField(10, 1, 1e4),
  "notes-tokens": numberField(500, 0, MAX_TOKENS),
  "trigger-tokens": numberField(50000, 0, MAX_TOKENS),
  "summary-tokens": numberField(2000, 0, MAX_TOKENS),
  trim: choiceField("off", "on"),
  "max-tool-output-tokens": numberField(500, 0, MAX_TOKENS),
  "input-tokens": numberField(54000, 0, MAX_TOKENS, 5e5),
  "output-tokens": numberField(400, 0, MAX_TOKENS, 32000),
  "requests-per-day": numberField(500, 0, 1e9, 1e5),
  "status-updates": numberField(120, 0, 1e5),
  "status-history-tokens": numberField(60000, 0, MAX_TOKENS),
  "status-notes-tokens": numberField(500, 0, MAX_TOKENS),
  "status-model": { value: "" },
  "status-source": choiceField("history", "notes"),
  "status-cache": choiceField("off", "on", "300", "3600"),
  "status-counted": choiceField("off", "on"),
};
const SESSION_KEYS = ["steps", "initial-tokens", "added-tokens-per-step", "output-tokens-per-step", "seconds-per-step"];
const PRESET_KEYS = [...SESSION_KEYS, "cache", "hit-percent"];
const CONTEXT_KEYS = {
  all: [],
  restart: ["every-steps", "notes-tokens"],
  compact: ["trigger-tokens", "summary-tokens"],
  window: ["keep-steps"],
  mask: ["keep-steps", "every-steps"],
};
const apiName = (key) => key.replaceAll("-", "_");
const inRange = (key, value) => value >= FIELDS[key].min && value <= FIELDS[key].max;

// Models differ in the lifetimes that they offer, and the comparison should price them all.
function cacheOf(choice) {
  if (choice === "off") return undefined;
  return choice === "on" ? {} : { ttl_seconds: Number(choice), or_nearest_ttl: true };
}

function choiceOf(cache) {
  if (!cache) return "off";
  return FIELDS.cache.options.find((option) => option === String(cache.ttl_seconds)) ?? "on";
}

class State {
  given = {}; // Only what was chosen. The rest comes from the preset, then from the worked example.
  measured = {};
  rejected = {}; // Text from an address or an attribute that is no value of its field.

  constructor(read) {
    for (const [key, field] of Object.entries(FIELDS)) {
      const text = read(key)?.trim();
      if (text == null) continue;
      const isNumber = "min" in field;
      const value = text === "" && field.options?.includes("on") ? "on" : isNumber ? Number(text) : text;
      const wellWritten = (field.fraction ? /^\d+(\.\d)?$/ : /^\d+$/).test(text);
      if (isNumber ? wellWritten && inRange(key, value) : (field.options?.includes(value) ?? true))
        this.given[key] = value;
      else this.rejected[key] = text;
    }
    if (this.given.models && !this.given.model) this.given.model = this.listed[0];
  }

  get(key) {
    const fromPreset = this.hasPreset ? (key === "cache" ? "on" : this.measured[key]) : undefined;
    return this.given[key] ?? fromPreset ?? FIELDS[key].value;
  }

  get hasPreset() {
    return (this.given.preset ?? "none") !== "none";
  }

  get isAgent() {
    return this.get("mode") === "agent";
  }

  get listed() {
    return this.get("models")
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean);
  }

  get pauses() {
    const every = this.get("pause-every-steps");
    const length = every ? Math.floor((this.get("steps") - 1) / every) : 0;
    return Array.from({ length }, (_, n) => ({
      before_step: (n + 1) * every + 1,
      seconds: this.get("pause-minutes") * 60,
    }));
  }

  // An answer says what the preset filled in.
  learn({ session }) {
    if (!session?.preset) return;
    for (const key of SESSION_KEYS) if (!(key in this.given)) this.measured[key] = session[apiName(key)];
    if (session.cache && !("hit-percent" in this.given))
      this.measured["hit-percent"] = Math.round(session.cache.hit_rate * 1000) / 10;
  }

  scenario() {
    const model = this.get("model");
    if (!this.isAgent) {
      const requests = { count: 1, ...this.#fields(["input-tokens", "output-tokens"]) };
      return { model, requests, volume: { per_day: this.get("requests-per-day") } };
    }
    const status_line = this.get("status-counted") === "on" ? this.statusScenario().status_line : undefined;
    return { model, session: this.#session(), status_line, volume: { per_day: this.get("per-day") } };
  }

  statusScenario() {
    const status_line = {
      updates: this.get("status-updates"),
      history_tokens: this.get("status-history-tokens"),
      notes_tokens: this.get("status-notes-tokens"),
      source: this.get("status-source"),
      notes_model: this.get("status-model") || undefined,
      cache: cacheOf(this.get("status-cache")),
    };
    return { model: this.get("model"), status_line };
  }

  #fields(keys) {
    return Object.fromEntries(keys.map((key) => [apiName(key), this.get(key)]));
  }

  #session() {
    const isSent = (key) => !this.hasPreset || key in this.given;
    const [cache, context] = [this.get("cache"), this.get("context")];
    const session = this.#fields(SESSION_KEYS.filter(isSent));
    if (this.hasPreset) Object.assign(session, { preset: this.get("preset"), cache: null });
    if (cache !== "off") {
      session.cache = cacheOf(cache);
      if (isSent("hit-percent")) session.cache.hit_rate = (this.get("hit-percent") / 100).toFixed(3);
    }
    if (this.pauses.length) session.pauses = this.pauses;
    if (context !== "all") session.context = { type: context, ...this.#fields(CONTEXT_KEYS[context]) };
    if (this.get("trim") === "on") session.max_tool_output_tokens = this.get("max-tool-output-tokens");
    return session;
  }
}

// The changes of state that make the calculator price an option of /advice.
function changesFor({ combines, scenario: { session, status_line: line } }) {
  const changes = {};
  for (const change of combines) {
    if (change.startsWith("status_")) {
      Object.assign(changes, { "status-source": "notes", "status-model": line.notes_model ?? "" });
    } else if (change === "trim_tool_output") {
      Object.assign(changes, { trim: "on", "max-tool-output-tokens": session.max_tool_output_tokens });
    } else if (change.includes("cache")) {
      changes.cache = choiceOf(session.cache);
      if (line) changes["status-cache"] = choiceOf(line.cache);
    } else {
      changes.context = session.context.type;
      for (const key of CONTEXT_KEYS[changes.context]) changes[key] = session.context[apiName(key)] ?? 1;
    }
  }
  return changes;
}
