// Inputs as text: the parameters of an address, and the attributes of an embed.
import {
  CHOICES,
  type Given,
  inRange,
  isChoiceKey,
  isNumberKey,
  type Key,
  KEYS,
  type NumberKey,
  NUMBERS,
} from "./fields.ts";
import { Inputs, type SetAside, splitNames, type Texts } from "./inputs.ts";

// A bare attribute is "on". Frameworks write a boolean as "true" or "false".
const SWITCH_WORDS = new Map(Object.entries({ "": "on", true: "on", false: "off" }));
const COMMA_GROUPED = /^[1-9]\d{0,2}(,\d{3})+$/;
const POINT_GROUPED = /^[1-9]\d{0,2}\.\d{3}$/;
const COMPUTED_DECIMALS = 6;

export function readChoice<T extends string>(text: string, choices: readonly T[]): T | undefined {
  const word = text.trim().toLowerCase();
  return choices.find((choice) => choice === (SWITCH_WORDS.get(word) ?? word));
}

/** The value that `text` stands for, or `undefined` if it is none of the field's. */
export function readValue(key: Key, written: string): string | number | undefined {
  const text = written.trim();
  if (isNumberKey(key)) {
    const [, whole, fraction = ""] = /^(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
    const fits = whole && fraction.length <= (NUMBERS[key].decimals ?? 0) && inRange(key, Number(text));
    return fits ? Number(text) : undefined;
  }
  if (isChoiceKey(key)) return readChoice(text, CHOICES[key]);
  if (key === "currency") return /^[a-z]{3}$/i.test(text) ? text.toUpperCase() : undefined;
  if (key === "cache" || key === "status-cache")
    return /^[1-9]\d{0,8}$/.test(text) ? text : readChoice(text, ["off", "on"]);
  return text;
}

/** A host may group an attribute's digits, or compute it, as 100 / 3. */
function readHostsNumber(key: NumberKey, text: string): number | undefined {
  // An exchange rate of "1,085" is as likely 1.085.
  if (key !== "per-usd" && COMMA_GROUPED.test(text)) return readHostsNumber(key, text.replaceAll(",", ""));
  const { decimals = 0 } = NUMBERS[key];
  // Some languages write 54,000 as "54.000". A computed fraction never ends in 0.
  const mayBeGrouped = decimals < 3 && POINT_GROUPED.test(text) && (!decimals || text.endsWith("0"));
  const value = Number(Number(text).toFixed(decimals && COMPUTED_DECIMALS));
  return /^\d+(\.\d+)?(e-\d+)?$/.test(text) && !mayBeGrouped && inRange(key, value) ? value : undefined;
}

/** On the page, a wrong value is kept, to be explained beside its field. */
export function fromAddress(address: URLSearchParams, setAside?: SetAside): Inputs {
  const given: Record<string, string | number> = {};
  const unread: Texts = {};
  for (const key of KEYS) {
    const text = address.get(key);
    if (text === null || (key === "model" && !text.trim())) continue;
    const value = readValue(key, text);
    if (value === undefined) unread[key] = text;
    else given[key] = value;
  }
  return new Inputs(given, unread, setAside);
}

export function toAddress({ given, unread }: Inputs): Record<string, string> {
  // An address with no workload would open on the opening one, so the defaults are marked by a value of theirs.
  const values = Object.entries({ ...given, ...unread }).map(([key, value]) => [key, String(value)] as const);
  return values.length ? Object.fromEntries(values) : { preset: "none" };
}

/**
 * In an embed, a wrong value is the host's slip and not the visitor's. It is left out, and described in `slips`.
 * So are `unknownModels`, unless no other would be left to show.
 */
export function fromAttributes(read: (name: string) => string | null, unknownModels: string[]) {
  const values: Record<string, string | number> = {};
  const slips: string[] = [];
  for (const key of KEYS) {
    const text = read(key)?.trim();
    if (text === undefined || (!text && (key === "model" || key === "models"))) continue;
    const value = isNumberKey(key) ? readHostsNumber(key, text) : readValue(key, text);
    if (value === undefined) slips.push(`${key}="${text}" is ignored. It takes ${expected(key)}.`);
    else values[key] = value;
  }
  const given: Given = values;
  const known = splitNames(given.models ?? "").filter((name) => !unknownModels.includes(name));
  if (known.length) given.models = known.join();
  if (known.length && unknownModels.includes(given.model ?? "")) delete given.model;

  const { faults } = new Inputs(given);
  if (faults.has("per-usd")) {
    slips.push(`currency="${given.currency}" is ignored. It needs per-usd, the units that a US dollar buys.`);
    delete given.currency;
  }
  if (faults.has("steps-to")) {
    slips.push("steps-from and steps-to are ignored. The first must not be above the second.");
    delete given["steps-from"];
    delete given["steps-to"];
  }
  return { given, slips };
}

function expected(key: Key): string {
  if (isChoiceKey(key)) return CHOICES[key].join(", ");
  if (!isNumberKey(key)) return key === "currency" ? "a code such as EUR" : "off, on or a number of seconds";
  return `a number from ${NUMBERS[key].min} to ${NUMBERS[key].max}, with a point before decimals only`;
}
