export interface Separators {
  group: string;
  point: string;
}

/** Reads a number as a language writes it, or gives NaN: "54.000" is not 54 in English, and "1,5" is not 15. */
export function parseTyped(text: string, { group, point }: Separators, decimals: number): number {
  const [whole = "", fraction, ...more] = text.trim().split(point);
  const spaced = whole.replaceAll(group, " ").replace(/\s/g, " ");
  // A digit added to "3,000" makes a long last group. Only where there can be decimals could it mean those.
  const grouped = decimals ? /^[1-9]\d{0,2}( \d{3})+$/ : /^[1-9]\d{0,2}( \d{3})* \d{3,}$/;
  const wholeFits = /^\d+$/.test(spaced) || grouped.test(spaced);
  const fractionFits =
    fraction === undefined || (decimals > 0 && /^\d*$/.test(fraction) && fraction.length <= decimals);
  return wholeFits && fractionFits && !more.length ? Number(`${spaced.replaceAll(" ", "")}.${fraction ?? ""}`) : NaN;
}
