// What to do about the bill. Only savings are offered, and each is confirmed, with Undo, on the card that was clicked.
import { html, nothing } from "lit/html.js";
import type { Option } from "../api/types.ts";
import { fromNotes, isInUse, savingFor, type Situation, SITUATIONS } from "../state/situations.ts";
import { type Locale, savingShare } from "../words/locale.ts";
import { warningTexts } from "../words/warnings.ts";
import { sizesOf } from "../words/workload.ts";
import { priceButton, type Screen, sectionOf, veil, warningList } from "./screen.ts";

export function advice(screen: Screen) {
  const { answer, isCurrent, isWaiting } = screen.calculator.answers.shown("advice");
  // The headline has the answer's other warnings.
  const warnings = answer?.warnings.filter(({ code }) => code === "same_steps_assumed") ?? [];
  return html`<div class="card advice" part="card advice" aria-busy=${isWaiting}>
    <h2>${screen.locale.t("situations")}</h2>
    <div class="situations">
      ${(Object.keys(SITUATIONS) as Situation[]).map((name) => situation(screen, name))}${veil(screen, "advice")}
    </div>
    <div class=${isCurrent ? "" : "withheld"} ?hidden=${!warnings.length}>
      ${warningList(warningTexts(screen.locale, warnings, String))}
    </div>
  </div>`;
}

function situation(screen: Screen, name: Situation) {
  const { calculator } = screen;
  const { t } = screen.locale;
  const isSide = name === "side";
  const { answer, locale, isCurrent, isPutOff } = sectionOf(screen, isSide ? "status" : "advice");
  const readsNotes = isSide && calculator.inputs.get("status-source") === "notes";
  const paid = answer && (readsNotes ? fromNotes(answer) : answer).expected_cost;
  const offer = answer && savingFor(name, answer, paid);
  const applied = calculator.applied.get(name);
  const card = (content: unknown) =>
    html`<div class="situation ${name} ${applied ? "applied" : ""} ${isCurrent ? "" : "withheld"}">
      <h3>${t(`situation.${name}`)}</h3>
      ${content}
    </div>`;
  if (isPutOff && !applied)
    return card(
      html`<p>${t("situation.side-what")}</p>
        ${priceButton(screen)}`,
    );
  const option = applied ?? offer;
  if (!option) {
    if (name === "best" || !answer) return nothing;
    const why = t(isInUse(name, calculator.inputs) ? "situation.in-use" : `situation.${name}-none`);
    return card(html`<p class="soft finding">${why}</p>`);
  }

  const money = (amount?: string) => (amount && answer ? locale.money(amount, answer.currency) : "‒");
  const about = isSide ? "status" : "task";
  let [verdict, detail] = [t("applied"), t(`applied.${about}`, { cost: money(paid) })];
  let caveats: string[] = [];
  if (offer && !applied) {
    // The API's share is against the history, so it says nothing of a move between two ways to read notes.
    verdict = readsNotes
      ? t("saves-more")
      : t("compare.saves", { percent: savingShare(locale, offer.saving_percent ?? "0", offer.expected_cost) });
    detail = t(`verdict.${about}`, { before: money(paid), after: money(offer.expected_cost) });
    // Only the warnings that the option itself brings.
    const added = offer.warnings.filter(({ code }) => !answer.warnings.some((known) => known.code === code));
    caveats = warningTexts(screen.locale, added, (id) => calculator.titleOf(id), offer.scenario);
  }
  const click = () => {
    if (!applied && !isCurrent) return;
    screen.checkpoint();
    if (applied) calculator.undo(name);
    else if (offer) calculator.apply(name, offer);
  };
  const price = t(`situation.${isSide && option.scenario.status_line?.source !== "notes" ? "prompt" : name}-cost`);
  const label = t(applied ? "undo" : "apply");
  // One button is both Apply and Undo, so it keeps the focus.
  return card(
    html`<p>${sentence(screen, applied ? screen.locale : locale, option)}</p>
      <p class="hint">${price} <span class="finding">${caveats.join(" ")}</span></p>
      <p class="verdict" aria-live=${applied ? "polite" : "off"}>
        <b class="good" part="saving">${verdict}</b><span>${detail}</span>
      </p>
      <button
        part="button"
        class=${applied ? "" : "primary"}
        aria-label="${label}: ${t(`situation.${name}`)}"
        aria-disabled=${!applied && !isCurrent}
        @click=${click}
      >
        ${label}
      </button>`,
  );
}

function sentence(
  { calculator }: Screen,
  locale: Locale,
  { combines, scenario }: Pick<Option, "combines" | "scenario">,
): string {
  const { session, status_line: line } = scenario;
  const blanks = {
    ...sizesOf(locale, session?.context),
    cap: locale.number(session?.max_tool_output_tokens ?? 0),
    minutes: locale.number((session?.cache?.ttl_seconds ?? line?.cache?.ttl_seconds ?? 0) / 60),
    model: typeof line?.notes_model === "string" ? calculator.titleOf(line.notes_model) : "",
  };
  return [...new Set(combines)].map((change) => locale.maybe(`change.${change}`, blanks)).join(" ");
}
