// What a status line costs, from the history and from notes.
import { html, nothing } from "lit/html.js";
import { CHOICES } from "../state/fields.ts";
import { fromNotes } from "../state/situations.ts";
import { savingShare } from "../words/locale.ts";
import { warningTexts } from "../words/warnings.ts";
import { numberField, selectField, switchField } from "./controls.ts";
import { cacheField } from "./inputs.ts";
import { pickerField } from "./picker.ts";
import { figure, priceButton, type Screen, sectionOf, veil, warningList } from "./screen.ts";

export function status(screen: Screen) {
  const { t } = screen.locale;
  const { isCurrent, isWaiting } = screen.calculator.answers.shown("status");
  const numbers = ["status-updates", "status-history-tokens", "status-notes-tokens"] as const;
  return html`<div class="card" part="card status">
    <h2>${t("status")}</h2>
    <p class="soft">${t("status.why")}</p>
    <div class="status">
      <div>
        ${numbers.map((key) => numberField(screen, key))}
        ${selectField(screen, "status-source", CHOICES["status-source"], (source) => t(`status-source.${source}`))}
        ${pickerField(screen, "status-model")}${cacheField(screen, "status-cache")}${switchField(screen, "status-counted")}
      </div>
      <div class="status-costs ${isCurrent ? "" : "withheld"}" aria-busy=${isWaiting}>
        ${costs(screen)}${priceButton(screen)}${veil(screen, "status")}
      </div>
    </div>
  </div>`;
}

function costs(screen: Screen) {
  const { answer, locale } = sectionOf(screen, "status");
  const { calculator } = screen;
  const { inputs } = calculator;
  const { t, number } = screen.locale;
  const notes = answer && fromNotes(answer);
  const side = (source: "history" | "notes", cost: string | undefined, model: string) => {
    const isChosen = source === inputs.get("status-source");
    const blanks = { tokens: number(inputs.get(`status-${source}-tokens`)), model: calculator.titleOf(model) };
    return html`<div class="side ${isChosen ? "chosen" : ""}">
      <h3>
        ${t(`status-source.${source}`)}${isChosen ? html`<span class="tag" part="tag">${t("status.in-use")}</span>` : nothing}
      </h3>
      <p class="figure" part="amount">${figure(answer && cost ? locale.money(cost, answer.currency) : "‒")}</p>
      <p class="hint">${t("status.reads", blanks)}</p>
    </div>`;
  };
  const percent =
    notes && Number(notes.saving_percent) && savingShare(locale, notes.saving_percent ?? "", notes.expected_cost);
  const warnings = [answer, notes]
    .flatMap((each) => each?.warnings ?? [])
    .filter(({ code }) => code !== "cache_not_modelled");
  return html`<div class="sides">
      ${side("history", answer?.expected_cost, calculator.model)}${side("notes", notes?.expected_cost, inputs.get("status-model") || calculator.model)}
    </div>
    ${percent ? html`<p class="finding"><b class=${notes.costs_more ? "bad" : "good"}>${t(notes.costs_more ? "status.more" : "status.saves", { percent })}</b></p>` : nothing}
    ${warningList(warningTexts(locale, warnings, (id) => calculator.titleOf(id)))}`;
}
