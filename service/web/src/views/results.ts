// The cost of a task, a day and a month, and why it is that large.
import { html, nothing } from "lit/html.js";
import type { Estimate, SessionCost } from "../api/types.ts";
import { factorDigits, type Locale, type Phrase } from "../words/locale.ts";
import { warningTexts } from "../words/warnings.ts";
import { figure, pricesNote, type Screen, sectionOf, unitOf, veil, warningList } from "./screen.ts";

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
  const { t, number, percent } = locale;
  const { session, range, status_line: line, scenario, currency } = answer;
  const { calculator } = screen;
  const [task, day, month] = [answer.expected_cost, answer.per_day ?? "", answer.per_month ?? ""];
  const [tasks, days] = [scenario.volume?.per_day ?? 1, scenario.volume?.days_per_month ?? 1];
  const money = (amount: string) => locale.money(amount, currency);
  const total = (name: string, label: Phrase, amount: string, sum = "") =>
    html`<div class=${name}>
      <dt>${t(label)} <small>${sum}</small></dt>
      <dd part="amount">${figure(money(amount))}</dd>
    </div>`;
  const sum = (phrase: Phrase, count: number | string, each: string, product: string) => {
    const digits = factorDigits(currency, each, Number(count), product);
    return t(phrase, { count: number(count), cost: locale.money(each, currency, digits) });
  };
  const { month_p10: low, month_p90: high, capped_percent: capped, uncapped_per_month: uncapped } = range ?? {};
  // A cap that only unusually large tasks reach does not move the mean, and its warning is then enough.
  const isCapped = capped && uncapped && Number(capped) > 0 && uncapped !== month;
  const warnings = answer.warnings.filter(({ code }) => !(isCapped && code === "sessions_capped"));
  const model = typeof scenario.model === "string" ? calculator.titleOf(scenario.model) : "";
  const asOf = calculator.rowOf(calculator.model)?.as_of ?? answer.prices.as_of;
  return html`<div class="summary">
      <dl class="totals" part="totals">
        ${total("task", unitOf(scenario, [answer]), task)}
        ${total("day", "cost.day", day, sum(session ? "sum.tasks" : "sum.requests", tasks, task, day))}
        ${total("month", "cost.month", month, sum("sum.days", days, day, month))}
      </dl>
      ${low && high && low !== high ? html`<p class="range">${t("range", { low: money(low), high: money(high) })}</p>` : nothing}
      ${isCapped ? html`<p class="capped">${t("capped", { percent: percent(capped), cost: money(uncapped) })}</p>` : nothing}
    </div>
    ${session ? lesson(locale, session) : nothing}
    ${line ? html`<p class="soft">${t("status.included", { cost: money(line.cost) })}</p>` : nothing}
    ${warningList(warningTexts(locale, warnings, (id) => calculator.titleOf(id), scenario))}
    <p class="hint">${model} · ${pricesNote(locale, [asOf], currency)}</p>`;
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
  return html`<div class="ticker" part="ticker" aria-hidden="true">
    ${
      isShown
        ? html`<p>
            <span>${t(unitOf(answer.scenario, [answer]))} <b>${money(answer.expected_cost, answer.currency)}</b></span>
            <span>${t("cost.month")} <b>${money(answer.per_month ?? "", answer.currency)}</b></span>
          </p>`
        : nothing
    }
  </div>`;
}
