// The cost of a task, a day and a month, and why it is that large.
import { html, nothing } from "lit/html.js";
import type { Estimate, SessionCost } from "../api/types.ts";
import type { Locale } from "../words/locale.ts";
import { warningTexts } from "../words/warnings.ts";
import { figure, monthOf, pricesNote, type Screen, sectionOf, veil, warningList } from "./screen.ts";

export function results(screen: Screen) {
  const { answer, locale, isCurrent, isWaiting } = sectionOf(screen, "estimate");
  return html`<div
    class="card results ${isCurrent ? "" : "withheld"}"
    part="card results"
    aria-live="polite"
    aria-busy=${isWaiting}
  >
    ${answer ? figures(screen, locale, answer) : nothing}${veil(screen, "estimate")}
  </div>`;
}

function figures(screen: Screen, locale: Locale, answer: Estimate) {
  const { t } = locale;
  const { session, range, status_line: line, scenario } = answer;
  const { calculator } = screen;
  const money = (amount: string) => locale.money(amount, answer.currency);
  const total = (name: "task" | "typical" | "request" | "day" | "month", amount: string) =>
    html`<div class=${name}>
      <dt>${t(`cost.${name}`)}</dt>
      <dd part="amount">${figure(money(amount))}</dd>
    </div>`;
  const model = typeof scenario.model === "string" ? calculator.titleOf(scenario.model) : "";
  const asOf = calculator.rowOf(calculator.model)?.as_of ?? answer.prices.as_of;
  return html`<div class="summary">
      <dl class="totals" part="totals">
        ${total(range ? "typical" : session ? "task" : "request", answer.cost)}
        ${range ? nothing : total("day", answer.per_day ?? "")} ${total("month", monthOf(answer))}
      </dl>
      ${range ? html`<p class="range">${t("range", { low: money(range.p10), high: money(range.p90) })} ${t("range.month")}</p>` : nothing}
      ${session?.uncached_cost ? html`<p class="uncached">${t(line ? "uncached-loop" : "uncached", { cost: money(session.uncached_cost) })}</p>` : nothing}
    </div>
    ${session ? lesson(locale, session) : nothing}
    ${line ? html`<p class="soft">${t("status.included", { cost: money(line.cost) })}</p>` : nothing}
    ${warningList(warningTexts(locale, answer.warnings, (id) => calculator.titleOf(id), scenario))}
    <p class="hint">${model} · ${pricesNote(locale, [asOf], answer.currency)} ${t("month-days", { days: "30" })}</p>`;
}

function lesson({ t, number }: Locale, { input_tokens: billed, transcript_tokens: transcript }: SessionCost) {
  // The style is set as a property, which a strict content security policy allows.
  const bar = (label: string, tokens: number, meter: string) =>
    html`<div class="bar">
      <span>${label}</span><b>${number(tokens)}</b>
      <i class=${meter} .style=${`width:${(100 * tokens) / Math.max(billed, transcript, 1)}%`}></i>
    </div>`;
  return html`<h2>${t("headline", { billed: number(billed), transcript: number(transcript) })}</h2>
    <p class="soft">${t("why")}</p>
    ${bar(t("bar.transcript"), transcript, "output")}${bar(t("bar.billed"), billed, "input")}`;
}

/** Keeps the cost in view once the totals have scrolled away. */
export function ticker(screen: Screen) {
  const { answer, locale } = sectionOf(screen, "estimate");
  const { t, money } = locale;
  const isShown = answer && !screen.view.totalsAreInView;
  const task = t(answer?.range ? "cost.typical" : answer?.session ? "cost.task" : "cost.request");
  return html`<div class="ticker" part="ticker" aria-hidden="true">
    ${
      isShown
        ? html`<p>
            <span>${task} <b>${money(answer.cost, answer.currency)}</b></span>
            <span>${t("cost.month")} <b>${money(monthOf(answer), answer.currency)}</b></span>
          </p>`
        : nothing
    }
  </div>`;
}
