// Text that is to be approved, drawn so that its white space can be seen. The marks are styles, which no text can forge.

import { h } from "../dom.js";

/** @import { Child } from "../dom.js" */

/** The daemon's spelling of an invisible character, or tabs. */
const MARKED = /(<U\+[0-9A-F]{4,6}>|\t+)/;

/** @param {string} text @returns {Child[]} */
export function exact(text) {
  // A line break may start another command, so it must not pass for a line that has wrapped.
  return text.split(/(\n)/).flatMap((part) => (part === "\n" ? h("span", { class: "break" }, part) : exactLine(part)));
}

/** @param {string} line @returns {Child[]} */
function exactLine(line) {
  const end = line.trimEnd().length;
  return [...withMarks(line.slice(0, end), MARKED), ...withMarks(line.slice(end), /( +|\t+)/)];
}

/** @param {string} text @param {RegExp} marked With one group. */
function withMarks(text, marked) {
  return text.split(marked).map((part, index) => {
    if (index % 2 === 0) return part;
    return part[0] === "<" ? h("mark", {}, part) : h("span", { class: part[0] === "\t" ? "tabs" : "spaces" }, part);
  });
}
