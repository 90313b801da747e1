// Words and numbers in one language. Amounts arrive as exact strings, and are only ever formatted.
function localeFor(...tags) {
  const code = tags.map((tag) => tag?.toLowerCase().split("-")[0]).find((tag) => Object.hasOwn(LANGUAGES, tag)) ?? "en";
  const words = { ...LANGUAGES.en, ...LANGUAGES[code] };
  const format = (value, options) => new Intl.NumberFormat(words.locale, options).format(value);
  const parts = new Intl.NumberFormat(words.locale).formatToParts(1234567.5);
  const [group, point] = ["group", "decimal"].map((type) => parts.find((part) => part.type === type).value);

  return {
    code,
    has: (key) => Object.hasOwn(words, key),
    t: (key, values = {}) => words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]),
    number: (value) => format(value, { maximumFractionDigits: 1 }),
    // The size of a saving or of a loss. Rounding must not make a small cost look like none.
    percent(value, costAfter) {
      const nearlyAll = value === "100.0" && costAfter !== "0";
      const size = nearlyAll ? "99.9" : value.replace("-", "");
      return (nearlyAll ? ">" : "") + format(size, { style: "unit", unit: "percent", maximumFractionDigits: 1 });
    },
    date: (day) => new Intl.DateTimeFormat(words.locale, { dateStyle: "long", timeZone: "UTC" }).format(new Date(day)),
    // Cents from $1, and three significant digits below it.
    money(amount) {
      const zeros = /^-?0\.(0*)/.exec(amount)?.[1].length;
      const maximumFractionDigits = zeros === undefined ? 2 : zeros + 3;
      return format(amount, { style: "currency", currency: "USD", minimumFractionDigits: 2, maximumFractionDigits });
    },
    // NaN unless it is written as this language writes numbers: "54.000" is not 54 in English.
    parse(text, allowFraction) {
      const [whole, fraction, ...more] = text.trim().split(point);
      const [first, ...groups] = whole.replaceAll(group, " ").split(/\s/);
      const wellGrouped = groups.length ? /^[1-9]\d{0,2}$/.test(first) : /^\d+$/.test(first);
      const fractionFits = fraction === undefined || (allowFraction && /^\d$/.test(fraction));
      if (more.length || !fractionFits || !wellGrouped || !groups.every((digits) => /^\d{3}$/.test(digits))) return NaN;
      return Number(`${first}${groups.join("")}.${fraction ?? 0}`);
    },
  };
}
