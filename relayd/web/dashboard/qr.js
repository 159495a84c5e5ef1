import { encode } from "../vendor/uqr/uqr.js";

const SVG = "http://www.w3.org/2000/svg";

/**
 * Black on white in either theme, with the standard's border, as some scanners read nothing else.
 * @param {string} text
 * @param {string} label
 */
export function qrCode(text, label) {
  const { size, data } = encode(text, { ecc: "M", border: 4 });
  const squares = data.flatMap((line, y) => line.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  const [svg, path] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "path")];
  const attributes = { class: "qr", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": label };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  path.setAttribute("d", squares.join(""));
  svg.append(path);
  return svg;
}
