// Spans of time in their largest unit.

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

/**
 * @param {number} seconds
 * @returns {[number, Intl.RelativeTimeFormatUnit]}
 */
function largest(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["second", 1];
  return [Math.floor(seconds / size), unit];
}

/** @param {number} seconds */
export function span(seconds) {
  const [count, unit] = largest(seconds);
  return count.toLocaleString("en", { style: "unit", unit, unitDisplay: "narrow" });
}

/** @param {string} time RFC 3339 */
export function ago(time) {
  const [count, unit] = largest((Date.now() - Date.parse(time)) / 1000);
  return unit === "second" ? "just now" : new Intl.RelativeTimeFormat("en").format(-count, unit);
}
