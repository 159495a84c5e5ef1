import { svg } from "../app/dom.js";
import { encode } from "../vendor/uqr/uqr.js";

/**
 * Black on white in either theme, with the standard's border, as some scanners read nothing else.
 * @param {string} text
 * @param {string} label
 */
export function qrCode(text, label) {
  const { size, data } = encode(text, { ecc: "M", border: 4 });
  const squares = data.flatMap((line, y) => line.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  return svg({ class: "qr", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": label }, squares.join(""));
}
