// The whole state of one calculator, and the ways to change it. It knows nothing of the DOM.
import { Answers, type Requests } from "../api/answers.ts";
import type { Client } from "../api/client.ts";
import type { ComparisonRow, ModelDetail, Option } from "../api/types.ts";
import { ENGLISH, sellerOf } from "../words/locale.ts";
import { parseTyped } from "../words/typed-numbers.ts";
import {
  CAP_KEYS,
  type Given,
  inRange,
  isNumberKey,
  type Key,
  type NumberKey,
  NUMBERS,
  SESSION_FIELDS,
  type SessionKey,
} from "./fields.ts";
import { Inputs, pick } from "./inputs.ts";
import { requestsFor, type Scope } from "./requests.ts";
import { changesFor, savingFor, type Situation } from "./situations.ts";

/** Advice that was taken. It holds no figure and no warning, since those belong to the inputs of that moment. */
export type Applied = Map<Situation, Pick<Option, "combines" | "scenario"> & { changes: Given; undo: Given }>;

export class Calculator {
  readonly answers: Answers;
  inputs = new Inputs();
  locale = ENGLISH;
  scope: Scope = { isEmbed: false, isTableOnly: false, hasFixedModels: false };
  /** A number as it is being typed. It is not reformatted under the caret. */
  typing?: { key: NumberKey; text: string; value?: number };
  /** The advice that was taken and still stands. */
  applied: Applied = new Map();

  /** Titles of models that may be in no row: those picked from a search, and those that read the notes. */
  readonly titles = new Map<string, string>();
  #lookups = 0;

  constructor(
    readonly client: Client,
    readonly onUpdate: () => void,
  ) {
    this.answers = new Answers(client, () => {
      this.#titleNotesModels();
      onUpdate();
    });
  }

  get isWaiting(): boolean {
    return this.answers.isWaiting || this.#lookups > 0;
  }

  get requests(): Requests {
    return requestsFor(this.inputs, this.scope);
  }

  /** Every change of the inputs goes through here. */
  set(inputs: Inputs): void {
    this.inputs = inputs;
    if (this.typing && this.typing.value !== inputs.given[this.typing.key]) this.typing = undefined;
    for (const [situation, { changes }] of this.applied)
      if (Object.entries(changes).some(([key, value]) => inputs.given[key as Key] !== value))
        this.applied.delete(situation);
    this.answers.want(this.requests);
    this.onUpdate();
  }

  change(changes: Given): void {
    this.set(this.inputs.with(changes));
  }

  /** An emptied box goes back to the preset's value, or lifts its cap. */
  type(key: NumberKey, text: string): void {
    const figure = key === "discount" || key === "hit-percent" ? text.replace(/^\s*%|%\s*$/, "") : text;
    const isLeftOut = !text.trim() && (this.inputs.isInPreset(key) || CAP_KEYS.includes(key));
    const value = isLeftOut ? undefined : parseTyped(figure, this.locale.separators, NUMBERS[key].decimals ?? 0);
    const isGood = value === undefined || inRange(key, value);
    this.typing = isGood ? { key, text, value } : undefined;
    this.set(isGood ? this.inputs.with({ [key]: value }) : this.inputs.withUnread(key, text));
  }

  stopTyping(): void {
    this.typing = undefined;
    this.onUpdate();
  }

  /** Text that one language refuses may be a number in another. */
  reread(): void {
    for (const [key, text] of Object.entries(this.inputs.unread)) if (isNumberKey(key)) this.type(key, text);
    this.stopTyping();
  }

  /** The number in a box. A preset's is known only once the API has answered for that preset and model. */
  numberOf(key: NumberKey): number | undefined {
    const { inputs } = this;
    if (!inputs.isMeasured(key)) return Number.isNaN(inputs.get(key)) ? undefined : inputs.get(key);
    const { answer, asked } = this.answers.shown("estimate");
    const session = answer?.scenario.session;
    if (!session || asked?.session?.preset !== inputs.get("preset") || asked.model !== inputs.get("model")) return;
    if (key === "hit-percent")
      return asked.session.cache?.hit_rate || !session.cache
        ? undefined
        : Math.round(Number(session.cache.hit_rate) * 1000) / 10;
    if (key === "pause-every-steps") {
      const isIrregular = !session.pause_every && session.pauses?.length;
      return asked.session.pause_every || isIrregular ? undefined : (session.pause_every?.steps ?? 0);
    }
    const field = SESSION_FIELDS[key as SessionKey];
    return field in asked.session ? undefined : (session[field] ?? 0);
  }

  /** The steps of a short task and of a long one, while the steps are left to a preset. */
  get measuredSteps(): number[] {
    const isShown = this.inputs.isMeasured("steps") && this.numberOf("steps") !== undefined;
    const range = isShown ? this.answers.shown("estimate").answer?.scenario.session?.steps_range : undefined;
    return range?.map(Number) ?? [];
  }

  /** The headline's model under its full name, by which the table knows it. */
  get model(): string {
    const { answer, asked } = this.answers.shown("estimate");
    const name = this.inputs.get("model");
    return asked?.model === name && typeof answer?.scenario.model === "string" ? answer.scenario.model : name;
  }

  rowOf(model: string): ComparisonRow | undefined {
    return this.answers.shown("comparison").answer?.results.find((row) => row.model === model);
  }

  /** A model's name for people, with its seller wherever the title alone could mean another row. */
  titleOf(model: string): string {
    const rows = this.answers.shown("comparison").answer?.results ?? [];
    const named = this.rowOf(model) ?? rows.flatMap((row) => row.references).find((other) => other.model === model);
    if (!named) return this.titles.get(model) ?? model;
    const isShared = rows.some((row) => row.title === named.title && row.model !== model);
    return isShared && named.seller ? `${named.title} (${sellerOf(this.locale, named)})` : named.title;
  }

  /** Advice names the notes' model by its id alone. */
  #titleNotesModels(): void {
    const { answers } = this;
    const { answer, isCurrent } = answers.shown("status");
    if (!answer || !isCurrent || !answers.shown("comparison").answer) return;
    const advised = answers.hasRequestToSpare && savingFor("side", answer)?.scenario.status_line?.notes_model;
    for (const model of [this.inputs.get("status-model"), advised])
      if (typeof model === "string" && model && !this.titles.has(model) && !this.rowOf(model)) void this.#lookUp(model);
  }

  async #lookUp(model: string): Promise<void> {
    this.titles.set(model, model);
    this.#lookups++;
    const { answer } = await this.client.json<ModelDetail>(`models/${encodeURIComponent(model)}`);
    this.#lookups--;
    if (answer) this.titles.set(model, answer.title);
    this.onUpdate();
  }

  /** Choosing a row keeps every row, one that was picked by hand too. */
  chooseRow(model: string): void {
    this.set(this.inputs.withModels(this.#rows, model));
  }

  addRow(model: string): void {
    this.set(this.inputs.withModels([...this.inputs.compared, model]));
  }

  removeRow(model: string): void {
    this.set(
      this.inputs.withModels(
        this.#rows.filter((name) => name !== model),
        this.model,
      ),
    );
  }

  /** The models that are wanted now, with short names replaced by the full ones of the table's rows. */
  get #rows(): string[] {
    const { answer, asked } = this.answers.shown("comparison");
    const wanted = this.inputs.compared;
    const rows = [...(answer?.results ?? []), ...(answer?.unpriced ?? [])].map((row) => row.model);
    const wasAsked = (name: string) => asked?.models?.includes(name);
    const hasShortNames = wanted.some((name) => wasAsked(name) && !rows.includes(name));
    return hasShortNames ? [...rows, ...wanted.filter((name) => !wasAsked(name))] : wanted;
  }

  apply(situation: Situation, option: Option): void {
    const changes = changesFor(option, this.inputs);
    const undo = pick(this.inputs.given, Object.keys(changes) as Key[]);
    this.applied.set(situation, { combines: option.combines, scenario: option.scenario, changes, undo });
    this.change(changes);
  }

  /** Takes back that advice alone: whatever else was changed since stays. */
  undo(situation: Situation): void {
    const { undo } = this.applied.get(situation) ?? {};
    this.applied.delete(situation);
    this.change(undo ?? {});
  }
}
