// Labelled inputs. Each is {element, show, complain}: show() brings it in line with the state.
const SLIDER_STOPS = 200;

function labelled(view, key, input, ...below) {
  const { t, has } = view.locale;
  const hint = has(`hint.${key}`) && h("p", { class: "hint", id: `${key}-hint` }, t(`hint.${key}`));
  const error = h("p", { class: "error", id: `${key}-error`, role: "alert" });
  input.id = key;
  input.setAttribute("aria-describedby", `${hint ? `${key}-hint ` : ""}${key}-error`);
  const element = h("div", { class: "field" }, h("label", { for: key }, t(`label.${key}`)), input, hint, below, error);
  const complain = (message = "") => {
    if (error.textContent !== message) error.textContent = message;
    input.setAttribute("aria-invalid", String(Boolean(message)));
  };
  return { element, complain };
}

function numberControl(view, key) {
  const { locale, state } = view;
  const { min, slider: top, fraction } = FIELDS[key];
  const input = h("input", {
    type: "text",
    inputmode: fraction ? "decimal" : "numeric",
    autocomplete: "off",
    class: "number",
  });
  // The slider is quadratic, so that the small values that most people want are within reach.
  const valueAt = (stop) => Number(Math.round(min + (top - min) * (stop / SLIDER_STOPS) ** 2).toPrecision(2));
  const slider =
    top &&
    h("input", {
      type: "range",
      max: SLIDER_STOPS,
      "aria-label": locale.t("slider", { label: locale.t(`label.${key}`) }),
    });
  const field = labelled(view, key, input, slider || null);

  const show = () => {
    const value = state.get(key);
    if (view.root.activeElement !== input) input.value = state.rejected[key] ?? locale.number(value);
    if (!slider) return;
    if (valueAt(slider.value) !== value) slider.value = SLIDER_STOPS * Math.sqrt((value - min) / (top - min));
    slider.setAttribute("aria-valuetext", locale.number(value));
  };
  input.addEventListener("input", () => {
    const value = locale.parse(input.value, fraction);
    if (inRange(key, value)) view.change({ [key]: value });
    else view.reject(key, input.value);
  });
  input.addEventListener("blur", show);
  slider && slider.addEventListener("input", () => view.change({ [key]: valueAt(slider.value) }));
  return { ...field, show };
}

function choiceControl(view, key) {
  const { locale, state } = view;
  const { options } = FIELDS[key];
  if (options.join() === "off,on") {
    const box = h("input", { type: "checkbox", onchange: () => view.change({ [key]: box.checked ? "on" : "off" }) });
    const field = labelled(view, key, box);
    field.element.classList.add("check");
    return { ...field, show: () => (box.checked = state.get(key) === "on") };
  }
  const select = h(
    "select",
    { onchange: () => view.change({ [key]: select.value }) },
    options.map((value) => h("option", { value }, locale.t(`${key.replace("status-cache", "cache")}.${value}`))),
  );
  const field = labelled(view, key, select);
  field.element.classList.add("wide");
  return { ...field, show: () => (select.value = state.get(key)) };
}
