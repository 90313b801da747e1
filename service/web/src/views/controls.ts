// Labelled inputs. Each shows the state, and nothing but the state.
import { html, nothing, type TemplateResult } from "lit/html.js";
import { live } from "lit/directives/live.js";
import { type Key, type NumberKey, NUMBERS } from "../state/fields.ts";
import { nearestStop, sliderStops } from "../state/slider.ts";
import { faultOf, type Screen } from "./screen.ts";

type Label = Key | "add-model";

export const describedBy = (key: Label) => `${key}-hint ${key}-error`;

export function field(screen: Screen, key: Label, kind: string, input: TemplateResult, below: unknown = nothing) {
  const { t, maybe, number } = screen.locale;
  const { calculator } = screen;
  const blanks = { currency: calculator.inputs.get("currency") };
  const reset = () => {
    calculator.change({ [key]: undefined });
    screen.focus(`#${key}`);
  };
  // A preset's month is of tasks of many lengths, so the one number in the box does not account for it.
  const [low, high] = (key === "steps" ? calculator.measuredSteps : []).map(number);
  let hint: unknown = low ? t("hint.steps-measured", { low, high }) : maybe(`hint.${key}`, blanks);
  if (calculator.inputs.isInPreset(key) && key in calculator.inputs.given)
    hint = html`<button class="link" @click=${reset}>${t("hint.reset")}</button>`;
  const fault = key === "add-model" ? undefined : faultOf(screen, key);
  return html`<div class="field ${kind}" part="field">
    <label for=${key}>${t(`label.${key}`, blanks)}</label>${input}
    ${hint ? html`<p class="hint" id="${key}-hint">${hint}</p>` : nothing}${below}
    <p class="error" id="${key}-error" role="alert" ?hidden=${!fault}>${fault}</p>
  </div>`;
}

/**
 * The separators that the page wrote are out of place once a digit comes or goes, so they are taken out.
 * Those that the visitor typed are never touched: "42.50" may be meant as a fraction.
 */
function ungroup(box: HTMLInputElement, group: string): void {
  const caret = box.value.slice(0, box.selectionStart ?? undefined).replaceAll(group, "").length;
  box.value = box.value.replaceAll(group, "");
  box.setSelectionRange(caret, caret);
}

export function numberField(screen: Screen, key: NumberKey) {
  const { calculator, locale } = screen;
  const { inputs, typing } = calculator;
  if (!inputs.isUsed(key)) return nothing;
  const value = calculator.numberOf(key);
  const formatted = value === undefined ? "" : locale.number(value);
  const text = inputs.unread[key] ?? (typing?.key === key ? typing.text : undefined);
  const onInput = (event: InputEvent) => {
    const box = event.target as HTMLInputElement;
    const isDigitEdit = event.inputType?.startsWith("delete") || /^\d$/.test(event.data ?? "");
    if (isDigitEdit && text === undefined) ungroup(box, locale.separators.group);
    calculator.type(key, box.value);
  };
  const input = html`<input
    id=${key}
    class="number"
    type="text"
    autocomplete="off"
    inputmode=${NUMBERS[key].decimals ? "decimal" : "numeric"}
    aria-describedby=${describedBy(key)}
    aria-invalid=${faultOf(screen, key) !== undefined}
    .value=${live(text ?? formatted)}
    @input=${onInput}
    @blur=${() => calculator.stopTyping()}
  />`;
  const stops = sliderStops(NUMBERS[key]);
  const slider = html`<input
    type="range"
    max=${stops.length - 1}
    aria-label=${locale.t("slider", { label: locale.t(`label.${key}`) })}
    aria-valuetext=${formatted}
    .value=${live(String(nearestStop(stops, value ?? 0)))}
    @input=${(event: Event) => calculator.change({ [key]: stops[(event.target as HTMLInputElement).valueAsNumber] })}
  />`;
  return field(screen, key, "", input, stops.length ? slider : nothing);
}

export function options(choices: readonly string[], chosen: string, nameOf: (choice: string) => string) {
  return choices.map(
    (choice) => html`<option value=${choice} .selected=${live(choice === chosen)}>${nameOf(choice)}</option>`,
  );
}

export function selectField<T extends string>(
  screen: Screen,
  key: Key,
  choices: readonly T[],
  nameOf: (choice: T) => string,
  choose = (choice: T) => screen.calculator.change({ [key]: choice }),
) {
  const { inputs } = screen.calculator;
  if (!inputs.isUsed(key)) return nothing;
  // A value from an address or from advice is listed too, though it is not one of the usual choices.
  const unread = inputs.unread[key];
  const chosen = unread ?? String(inputs.get(key));
  const select = html`<select
    id=${key}
    aria-describedby=${describedBy(key)}
    @change=${(event: Event) => choose((event.target as HTMLSelectElement).value as T)}
  >
    ${options([...new Set([...choices, chosen])], chosen, (choice) => (choice === unread ? choice : nameOf(choice as T)))}
  </select>`;
  return field(screen, key, "wide", select);
}

export function switchField(screen: Screen, key: "trim" | "steps-vary" | "status-counted") {
  const { calculator } = screen;
  if (!calculator.inputs.isUsed(key)) return nothing;
  const box = html`<input
    id=${key}
    type="checkbox"
    aria-describedby=${describedBy(key)}
    .checked=${live(calculator.inputs.get(key) === "on")}
    @change=${(event: Event) => calculator.change({ [key]: (event.target as HTMLInputElement).checked ? "on" : "off" })}
  />`;
  return field(screen, key, `check ${key}`, box);
}
