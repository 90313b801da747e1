// The result as a file, a command or an embed's code.
import type { Failure } from "../api/client.ts";
import type { Calculator } from "./calculator.ts";
import type { Inputs } from "./inputs.ts";
import { requestsFor, scenarioOf } from "./requests.ts";

const REVOKE_AFTER_MS = 60_000;

export class Sharing {
  embedView = "full";
  /** What was last copied. It is shown only beside the inputs that it was made from. */
  copied?: { inputs: Inputs; text: string; note: "share.copied" | "share.selected" | Failure };
  #download?: { inputs: Inputs; failure?: Failure };

  constructor(readonly calculator: Calculator) {}

  get downloadFailure(): Failure | undefined {
    return this.#download?.inputs === this.calculator.inputs ? this.#download.failure : undefined;
  }

  /** The file is fetched, since a link to it would leave the host's page whenever the API fails. */
  async downloadCsv(): Promise<void> {
    const { inputs } = this.calculator;
    const { answer, failure } = await this.#table({ format: "csv" }, this.calculator.scope.isEmbed);
    this.#download = { inputs, failure };
    this.calculator.onUpdate();
    if (failure) return;
    const href = URL.createObjectURL(new Blob([answer], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "loopcost-comparison.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), REVOKE_AFTER_MS);
  }

  curlCommand(): string {
    const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
    const body = JSON.stringify(scenarioOf(this.calculator.inputs));
    return `curl ${quoted(this.calculator.client.url("estimate"))} -H 'content-type: application/json' -d ${quoted(body)}`;
  }

  /** The table inside the element is what is seen without script, or while the API is down. */
  async embedCode(lang: string, theme: string): Promise<string | Failure> {
    const { inputs, client } = this.calculator;
    const style = {
      lang,
      theme: theme === "auto" ? undefined : theme,
      view: this.embedView === "table" ? "table" : undefined,
    };
    const values = { ...inputs.given, model: inputs.get("model"), models: inputs.compared.join(), ...style };
    const escaped = (text: string) => text.replace(/[&"<>]/g, (character) => `&#${character.charCodeAt(0)};`);
    const attributes = Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : ` ${name}="${escaped(String(value))}"`,
    );
    const { answer, failure } = await this.#table({ format: "html", lang }, true);
    // Without `async`, a slow API would hold up the host's page. `defer` alone would still delay its own scripts.
    const script = `<script async defer src="${escaped(client.url("widget.js"))}"></script>`;
    return failure ?? `${script}\n<loopcost-calculator${attributes.join("")}>\n${answer}</loopcost-calculator>`;
  }

  #table(query: Record<string, string>, isEmbed: boolean) {
    const { client, inputs, scope } = this.calculator;
    const { comparison } = requestsFor(inputs, { ...scope, isEmbed });
    return client.text("compare", { scenario: JSON.stringify(comparison), ...query });
  }
}
