// Text as lines that the lens draws whole. The lens leaves a blank for a character that its font lacks.

import { GLYPHS } from "./font.js";

export const LINES_PER_PAGE = 8;
/** Less than the lens's 576, so that a font that differs a little from the published one still fits. */
const LINE_PIXELS = 560;
/** A container takes 999 bytes, line breaks included. */
const LINE_BYTES = Math.floor(999 / LINES_PER_PAGE) - 1;

const MARKS = { newline: "¶", tab: "»", space: "·", wrap: "¬" };
/** The daemon's marks in a diff, which the lens lacks. @type {Record<string, string>} */
const DIFF_MARKS = { "↵": MARKS.newline, "⇥": MARKS.tab, "␣": MARKS.space };
/** @type {Record<string, string>} */
const STAND_INS = {
  "`": "'",
  "\t": "  ",
  "\u00a0": " ",
  "\ufe0f": "",
  "✓": "√",
  "✔": "√",
  "✗": "×",
  "↵": "¶",
  "⇥": "»",
};

const WIDTHS = new Map(GLYPHS.flatMap(([width, glyphs]) => Array.from(glyphs, (glyph) => [glyph, width])));
const utf8 = new TextEncoder();

/** For text that will run. A line break starts another command, so it must stand out. @param {string} text */
export function exactLines(text) {
  const lines = text.split("\n").map((line) => exactLine(line, {}));
  return lines.flatMap((line, at) => wrap(at < lines.length - 1 ? line + MARKS.newline : line, MARKS.wrap));
}

/** @param {string} diff */
export function diffLines(diff) {
  const lines = diff.split("\n").filter(Boolean);
  return lines.flatMap((line) => wrap(line[0] + exactLine(line.slice(1), DIFF_MARKS), MARKS.wrap));
}

/** For what is only read. @param {string} text @param {string} [margin] The widest text that a line will follow. */
export function proseLines(text, margin = "") {
  return text.split("\n").flatMap((line) => wrap(readable(line), "", margin));
}

/** One line that ends in `end`. Never for what is to be approved. @param {string} text */
export function clipped(text, end = "") {
  const glyphs = [...readable(text.slice(0, LINE_BYTES + 1).replaceAll("\n", " "))];
  const isWhole = fitting(glyphs, end) === glyphs.length;
  return (isWhole ? glyphs : [...glyphs.slice(0, fitting(glyphs, `…${end}`)), "…"]).join("") + end;
}

/** @param {string[]} lines */
export function inPages(lines) {
  const count = Math.max(1, Math.ceil(lines.length / LINES_PER_PAGE));
  return Array.from({ length: count }, (_, page) => lines.slice(page * LINES_PER_PAGE, (page + 1) * LINES_PER_PAGE));
}

/** Text that is longer cannot fit, so it need not be laid out. @param {number} pages */
export function mostCharacters(pages) {
  return pages * LINES_PER_PAGE * (LINE_BYTES + 1);
}

/**
 * Only ASCII and letters are drawn as they are: on the lens, ’ passes for ', and – for -.
 * That also keeps text from forging our marks.
 * @param {string} line
 * @param {Record<string, string>} marks
 */
function exactLine(line, marks) {
  const end = line.trimEnd().length;
  const spell = (/** @type {string} */ it) =>
    it === "\t" ? MARKS.tab : (marks[it] ?? (WIDTHS.has(it) && /[ -~\p{L}]/u.test(it) ? it : spelled(it)));
  const ending = Array.from(line.slice(end), (it) => (it === " " ? MARKS.space : spell(it)));
  return [...Array.from(line.slice(0, end), spell), ...ending].join("");
}

/** @param {string} line */
function readable(line) {
  return Array.from(line, (it) => (WIDTHS.has(it) ? it : (STAND_INS[it] ?? spelled(it)))).join("");
}

/** @param {string} glyph */
function spelled(glyph) {
  return glyph === "`" ? "<backtick>" : `<U+${glyph.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** @param {string} text @param {string} mark Ends each line that goes on in the next. */
function wrap(text, mark, margin = "") {
  const glyphs = [...text];
  const lines = [];
  while (fitting(glyphs, margin) < glyphs.length) {
    const room = fitting(glyphs, margin + mark);
    const wordsEnd = glyphs.lastIndexOf(" ", room - 1) + 1;
    lines.push(glyphs.splice(0, wordsEnd > room / 2 ? wordsEnd : room).join("") + mark);
  }
  return [...lines, glyphs.join("")];
}

/** How many of `glyphs` fit on a line that also holds `beside`. @param {string[]} glyphs @param {string} beside */
function fitting(glyphs, beside) {
  let [pixels, bytes] = [0, 0];
  const overflows = (/** @type {string} */ glyph) => {
    pixels += WIDTHS.get(glyph) ?? 0;
    bytes += utf8.encode(glyph).length;
    return pixels > LINE_PIXELS || bytes > LINE_BYTES;
  };
  for (const glyph of beside) overflows(glyph);
  const first = glyphs.findIndex(overflows);
  return first < 0 ? glyphs.length : first;
}
