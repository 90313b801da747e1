// What the visitor has chosen. It never changes in place, and both the requests and the screen are made from it.
import { CONTEXT_KEYS, DEFAULTS, type Given, type Key, SESSION_KEYS, type Values } from "./fields.ts";

export type Texts = Partial<Record<Key, string>>;

/** The numbers that were entered under each preset, kept for when it is chosen again. */
export type SetAside = Partial<Record<Values["preset"], Given>>;

export type Fault = "unread" | "backwards" | "no-rate";

const PRESET_KEYS: Key[] = [...SESSION_KEYS, "steps-vary", "steps-from", "steps-to", "cache", "hit-percent"];
const SIMPLE_KEYS: Key[] = ["input-tokens", "output-tokens", "requests-per-day"];
const COMMON_KEYS: Key[] = ["mode", "model", "models", "discount", "currency"];

export const splitNames = (names: string) => [...new Set(names.split(",").flatMap((name) => name.trim() || []))];

export class Inputs {
  constructor(
    /** Only what was chosen. The rest comes from the preset, or else from the defaults. */
    readonly given: Given = {},
    /** Text that is no value of its field. */
    readonly unread: Texts = {},
    readonly setAside: SetAside = {},
  ) {}

  get<K extends Key>(key: K): Values[K] {
    const { given, unread } = this;
    const implied: Given = {
      model: splitNames(given.models ?? "")[0],
      cache: (given.preset ?? "none") === "none" ? undefined : "on",
      "steps-vary": (["steps-from", "steps-to"] as const).some((end) => end in given || end in unread) ? "on" : "off",
    };
    return given[key] ?? implied[key] ?? DEFAULTS[key];
  }

  get isAgent(): boolean {
    return this.get("mode") === "agent";
  }

  get hasPreset(): boolean {
    return this.get("preset") !== "none";
  }

  /** The models of the table: those listed, and the headline's. */
  get compared(): string[] {
    return splitNames(`${this.get("models")},${this.get("model")}`);
  }

  /** Whether the preset has a value for the field, which counts unless one is entered. */
  isInPreset(key: string): boolean {
    return this.hasPreset && [...SESSION_KEYS, "hit-percent", "pause-every-steps"].includes(key);
  }

  /** Whether only the API knows the value, because the preset fills it. */
  isMeasured(key: Key): boolean {
    return this.isInPreset(key) && !(key in this.given);
  }

  /** Whether the field counts, given the other choices. Only those that count are shown. */
  isUsed(key: Key): boolean {
    if (COMMON_KEYS.includes(key)) return true;
    if (key === "per-usd") return this.get("currency") !== "USD";
    if (SIMPLE_KEYS.includes(key)) return !this.isAgent;
    if (!this.isAgent) return false;
    if (Object.values<Key[]>(CONTEXT_KEYS).some((keys) => keys.includes(key)))
      return (CONTEXT_KEYS[this.get("context")] as Key[]).includes(key);
    const stepsVary = this.get("steps-vary") === "on";
    const conditions: Partial<Record<Key, boolean>> = {
      steps: !stepsVary,
      "steps-from": stepsVary,
      "steps-to": stepsVary,
      "hit-percent": this.get("cache") !== "off",
      "pause-minutes": this.get("pause-every-steps") > 0,
      "max-tool-output-tokens": this.get("trim") === "on",
    };
    return conditions[key] ?? true;
  }

  /** What stops these inputs from being priced. */
  get faults(): Map<Key, Fault> {
    const faults = new Map((Object.keys(this.unread) as Key[]).map((key): [Key, Fault] => [key, "unread"]));
    if (!faults.has("steps-from") && !faults.has("steps-to") && this.get("steps-from") > this.get("steps-to"))
      faults.set("steps-to", "backwards");
    if (!faults.has("per-usd") && !("per-usd" in this.given)) faults.set("per-usd", "no-rate");
    return new Map([...faults].filter(([key]) => this.isUsed(key)));
  }

  with(changes: Given): Inputs {
    const given = Object.entries({ ...this.given, ...changes }).filter(([, value]) => value !== undefined);
    const unread = Object.entries(this.unread).filter(([key]) => !(key in changes));
    return new Inputs(Object.fromEntries(given), Object.fromEntries(unread), this.setAside);
  }

  withUnread(key: Key, text: string): Inputs {
    return new Inputs(this.given, { ...this.unread, [key]: text }, this.setAside);
  }

  withPreset(preset: Values["preset"]): Inputs {
    const setAside = { ...this.setAside, [this.get("preset")]: pick(this.given, PRESET_KEYS) };
    const { given, unread } = this.with({ ...pick({}, PRESET_KEYS), ...setAside[preset], preset });
    return new Inputs(given, unread, setAside);
  }

  /** The headline's model is written out, or it would follow the first of the list. */
  withModels(names: string[], model = this.get("model")): Inputs {
    return this.with({ models: [...new Set(names)].join(), model });
  }

  /** One currency's rate and cap are never taken for another's. */
  withCurrency(currency: string): Inputs {
    return this.with({ currency, "per-usd": undefined, "max-cost": undefined });
  }
}

/** The given values of these keys, as the change that restores them. */
export function pick(given: Given, keys: Key[]): Given {
  return Object.fromEntries(keys.map((key) => [key, given[key]]));
}
