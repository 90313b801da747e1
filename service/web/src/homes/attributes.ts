// An embed, whose inputs come from its attributes. Its host's slips go to the console, and never to its visitors.
import type { Section } from "../api/answers.ts";
import type { Comparison, ModelList } from "../api/types.ts";
import type { Calculator } from "../state/calculator.ts";
import { type Given, keyOfField, KEYS } from "../state/fields.ts";
import { Inputs, pick, splitNames } from "../state/inputs.ts";
import { fromAttributes, readChoice } from "../state/written.ts";

const OWN_ROWS = 6;
const NOT_ON_SALE = ["unknown_model", "unknown_provider", "no_price_on_date"];

const notOnSale = ({ unpriced }: Comparison) =>
  unpriced.filter(({ code }) => NOT_ON_SALE.includes(code)).map(({ model }) => model);

export class Attributes {
  /** Whether the API's figures are shown. Until they are, the host's plain table is. */
  isLive = false;
  /** Whether an outage has left a calculator that is in use with no prices, so that the plain table stands above it. */
  lacksPrices = false;
  /** Whether a model of the plain table is no longer on sale, so that the table must not come back. */
  isPlainTableWithdrawn = false;
  #given: Given = {};
  /** The inputs as the attributes left them. Any others are the visitor's. */
  #loaded?: Inputs;
  #isInUse = false;
  /** The names that this version of the prices lacks. */
  #unknown = { version: "", models: [] as string[] };
  readonly #modelsShown = new Set<string | undefined>();
  /** Attributes that the API refused, each with the text that it had then. */
  readonly #refused = new Map<string, string | null>();
  /** The deployment's own models, where it does not sell the default ones. Empty while they are fetched. */
  #ownModels?: string;
  readonly #reported = new Set<string>();

  constructor(
    readonly calculator: Calculator,
    readonly host: HTMLElement,
  ) {}

  /** Only the attributes that changed are taken, so whatever else the visitor entered stays. */
  load(): void {
    const { calculator } = this;
    const isTableOnly = this.choice("view", ["full", "table"]) === "table";
    const models = this.setting("models")?.trim();
    const read = (name: string) => {
      if (name === "models" && !models && !(isTableOnly && this.setting("model"))) return this.#ownModels ?? null;
      return this.#refused.get(name) === this.setting(name) ? null : this.setting(name);
    };
    const { given, slips } = fromAttributes(read, this.#unknown.models);
    for (const slip of slips) this.#report(slip);
    calculator.scope = { isEmbed: true, isTableOnly, hasFixedModels: isTableOnly || Boolean(models) };
    const changes: Given = Object.fromEntries(
      KEYS.filter((key) => given[key] !== this.#given[key]).map((key) => [key, given[key]]),
    );
    if ("models" in changes && !splitNames(given.models ?? "").includes(calculator.inputs.given.model ?? ""))
      changes.model = given.model;
    if ("currency" in changes) Object.assign(changes, pick(given, ["per-usd", "max-cost"]));
    this.#given = given;
    // A table has no controls with which to put an entry right.
    calculator.set(isTableOnly ? new Inputs(given) : calculator.inputs.with(changes));
    this.#loaded = calculator.inputs;
  }

  /** A setting that is no input, such as `lang`. */
  setting(name: string): string | null {
    return this.host.getAttribute(name);
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    const text = this.setting(name);
    const choice = text === null ? undefined : readChoice(text, choices);
    if (text && !choice) this.#report(`${name}="${text}" is ignored. It takes ${choices.join(", ")}.`);
    return choice;
  }

  /** Called before each render. A calculator that a visitor is using stays through an outage, and says so. */
  judge(): void {
    const { answers, inputs, scope } = this.calculator;
    const { answer, asked, isCurrent, failure } = answers.shown("comparison");
    this.#isInUse = !scope.isTableOnly && (this.#isInUse || inputs !== this.#loaded);
    this.lacksPrices = !isCurrent && (this.lacksPrices || answers.outage !== undefined);
    const hasFailed = !this.#isInUse && Boolean(failure ?? answers.outage);
    if (hasFailed) this.isLive = false;
    if (!answer || !isCurrent || hasFailed) return;
    const gone = notOnSale(answer);
    const hasRows = answer.results.length > 0 || (this.#isInUse && !gone.length);
    const isWhole = !answers.isWaiting && (scope.isTableOnly || answers.shown("estimate").isCurrent);
    this.isLive = hasRows && (this.isLive || isWhole) && !this.#needsOwnModels(answer);

    // A name that was on sale is withdrawn. Any other may only be misspelt, and the plain table may still be right.
    for (const row of this.host.querySelectorAll<HTMLElement>("[data-model]")) this.#modelsShown.add(row.dataset.model);
    this.isPlainTableWithdrawn ||= gone.some((name) => this.#modelsShown.has(name));
    for (const name of asked?.models ?? [])
      if (typeof name === "string" && !gone.includes(name)) this.#modelsShown.add(name);
  }

  /** Called after each render. */
  settle(): void {
    const { answers, inputs, scope } = this.calculator;
    for (const section of ["estimate", "comparison", "status"] satisfies Section[]) {
      const { failure } = answers.shown(section);
      if (failure?.detail) this.#report(failure.detail);
      const key = keyOfField(failure?.field);
      if (
        (key === "currency" || key === "status-model") &&
        key in this.#given &&
        inputs.given[key] === this.#given[key]
      ) {
        this.#refused.set(key, this.setting(key));
        return this.load();
      }
    }
    const { answer, isCurrent } = answers.shown("comparison");
    if (!answer || !isCurrent) return;
    if (this.#needsOwnModels(answer)) return void this.#fetchOwnModels();
    for (const { model, detail } of answer.unpriced) this.#report(`${model} is left out. ${detail}`);

    // The headline must not be a model that does not exist. A table just leaves its row out.
    const [before, { version }] = [this.#unknown, answer.prices];
    const models = [...new Set([...(before.version === version ? before.models : []), ...notOnSale(answer)])];
    this.#unknown = { version, models };
    if (models.join() !== before.models.join() && !scope.isTableOnly) this.load();
  }

  /** Whether the default models were asked for, of a deployment that is limited to other sellers. */
  #needsOwnModels({ unpriced }: Comparison): boolean {
    const { given } = this.calculator.inputs;
    const areNamed = "models" in given || (this.calculator.scope.isTableOnly && "model" in given);
    return !areNamed && unpriced.some(({ code }) => code === "unknown_provider");
  }

  async #fetchOwnModels(): Promise<void> {
    if (this.#ownModels !== undefined) return;
    this.#ownModels = "";
    const { answer } = await this.calculator.client.json<ModelList>("models", { sort: "newest", limit: `${OWN_ROWS}` });
    this.#ownModels = answer?.models.map((model) => model.id).join();
    if (answer) this.load();
  }

  #report(slip: string): void {
    if (!this.#reported.has(slip)) console.warn(`loopcost-calculator: ${slip}`);
    this.#reported.add(slip);
  }
}
