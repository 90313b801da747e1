// A searchable list of models: an ARIA combobox. An embed that names its models offers only those.
function modelPicker(view, key, currentName, pick) {
  const { t, money } = view.locale;
  const channel = new Channel();
  const list = h("ul", {
    role: "listbox",
    id: `${key}-list`,
    tabindex: -1,
    "aria-label": t(`label.${key}`),
    hidden: true,
  });
  const note = h("p", { class: "hint", role: "status" });
  const input = h("input", {
    type: "text",
    role: "combobox",
    autocomplete: "off",
    spellcheck: "false",
    placeholder: t("picker.search"),
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    "aria-expanded": "false",
  });
  let names = [];
  let active = -1;
  let timer;

  function highlight(index) {
    active = index;
    [...list.children].forEach((option, n) => option.setAttribute("aria-selected", String(n === index)));
    list.children[index]?.scrollIntoView({ block: "nearest" });
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function offer(models, message = "") {
    names = models.map((model) => model.id);
    const options = models.map(({ id, rates }, n) =>
      h(
        "li",
        { role: "option", id: `${key}-option-${n}`, onclick: () => choose(id) },
        id,
        rates &&
          h(
            "small",
            {},
            t("picker.rates", { input: money(rates.input_per_mtok), output: money(rates.output_per_mtok) }),
          ),
      ),
    );
    list.replaceChildren(...options);
    list.hidden = !models.length;
    note.textContent = message;
    input.setAttribute("aria-expanded", String(!list.hidden));
    highlight(-1);
  }

  function search(q) {
    const found = (models) => offer(models, models.length ? "" : t("picker.none"));
    if (view.fixedModels) {
      return found(view.state.listed.filter((id) => id.toLowerCase().includes(q.toLowerCase())).map((id) => ({ id })));
    }
    channel.ask("models", { q, limit: 30 }, ({ answer, problem }) =>
      answer ? found(answer.models) : offer([], view.explain(problem)),
    );
  }

  function close() {
    clearTimeout(timer);
    channel.cancel();
    offer([]);
    input.value = currentName();
  }

  function choose(name) {
    pick(name);
    close();
  }

  list.addEventListener("mousedown", (event) => event.preventDefault()); // A click must not blur the input first.
  input.addEventListener("focus", () => input.select());
  input.addEventListener("click", () => list.hidden && search(""));
  input.addEventListener("blur", close);
  input.addEventListener("input", () => {
    clearTimeout(timer);
    highlight(-1);
    timer = setTimeout(() => search(input.value.trim().slice(0, 200)), 150);
  });
  input.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const typed = input.value.trim();
    if (move && list.hidden) search(typed === currentName() ? "" : typed);
    else if (move) highlight((Math.max(active, move < 0 ? 0 : -1) + move + names.length) % names.length);
    else if (event.key === "Enter" && active >= 0) choose(names[active]);
    else if (event.key === "Enter" && typed && !view.fixedModels)
      choose(typed); // The API knows it, or says not.
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });

  const field = labelled(view, key, input, h("div", { class: "popup" }, list), note);
  field.element.classList.add("wide");
  return { ...field, show: () => view.root.activeElement !== input && (input.value = currentName()) };
}
