// All that a person must see before they may allow a prompt. Cards and the HUD show the same.

import { h } from "../dom.js";
import { icon } from "../icons.js";
import { rest } from "../later.js";

/** @import { Request } from "../model/protocol.js" */

const MOST_CHARACTERS = 256 << 10;
const MOST_LINES = 5000;

/** @type {Record<string, string>} */
const FLAGS = {
  "NO SANDBOX": "No sandbox",
  background: "In the background",
  "every match": "Replaces every match",
  overwrites: "Overwrites the file",
};

/** Whether it can only be denied here. @param {Request} request */
export function isTooLong({ truncated, description, diff = "" }) {
  const text = description + diff;
  return truncated || text.length > MOST_CHARACTERS || text.split("\n").length > MOST_LINES;
}

/** @param {Request} request */
export function content(request) {
  if (isTooLong(request)) {
    const warning = h("p", { class: "flag" }, icon("warning"), "Too long to show. Only the terminal can allow it.");
    return h(
      "div",
      { class: "content" },
      warning,
      h("pre", { class: "code" }, exact(`${request.description.slice(0, 200)}…`)),
    );
  }
  if (request.kind === "plan")
    return h("div", { class: "content plan" }, rest?.wholeMarkdown(request.description) ?? request.description);
  const { flags = [], arguments: fields = [], diff } = request;
  return h(
    "div",
    { class: "content" },
    flags.length > 0 && h("p", { class: "flags" }, flags.map(flag)),
    subject(request),
    diff !== undefined && diffLines(diff),
    fields.length > 0 && h("dl", {}, fields.map(argument)),
    !request.subject && fields.length === 0 && h("pre", { class: "code" }, exact(request.description)),
  );
}

/** What "always" would add. @param {Request} request */
export function grants({ always = [] }) {
  const rules = always.map((rule) => h("pre", { class: "code" }, exact(rule)));
  return h("div", { class: "content" }, rules);
}

/** Text as it is, with the daemon's spelling of an invisible character marked. @param {string} text */
function exact(text) {
  return text.split(/(<U\+[0-9A-F]{4,6}>)/).map((part, index) => (index % 2 ? h("mark", {}, part) : part));
}

/** @param {string} name */
function flag(name) {
  const isMild = name === "background";
  return h("span", { class: isMild ? "flag mild" : "flag" }, !isMild && icon("warning"), FLAGS[name] ?? name);
}

/** @param {{name: string, value: string}} field */
function argument({ name, value }) {
  return h("div", {}, h("dt", {}, exact(name)), h("dd", { class: "code" }, exact(value)));
}

/** @param {Request} request */
function subject({ kind, subject: text, diff }) {
  if (!text) return null;
  if (kind === "command") return h("pre", { class: "code command" }, commandLines(text));
  if (kind === "fetch")
    return h(
      "div",
      { class: "subject" },
      h("p", { class: "host" }, hostOf(text)),
      h("pre", { class: "code dim" }, exact(text)),
    );
  const cut = 1 + (kind === "mcp" ? text.indexOf(" ") : text.lastIndexOf("/"));
  const name = h(
    "pre",
    { class: "code" },
    h("span", { class: "dim" }, exact(text.slice(0, cut))),
    h("b", {}, exact(text.slice(cut))),
  );
  return h("div", { class: "subject file" }, name, diff !== undefined && tally(diff));
}

/** A line break starts another command, so it must not pass for a line that has wrapped. @param {string} text */
function commandLines(text) {
  return text.split(/(\n)/).flatMap((part) => (part === "\n" ? h("span", { class: "break" }, part) : exact(part)));
}

/** Where a URL really leads, whatever its user name or look-alike letters suggest. @param {string} url */
function hostOf(url) {
  try {
    return new URL(url).host;
  } catch {
    return "";
  }
}

/** @param {string} diff */
function tally(diff) {
  const [added, removed] = [/^\+/gm, /^-/gm].map((mark) => diff.match(mark)?.length ?? 0);
  return h(
    "span",
    { class: "tally" },
    added > 0 && h("span", { class: "added" }, `+${added}`),
    removed > 0 && h("span", { class: "removed" }, `−${removed}`),
  );
}

/** @param {string} diff */
function diffLines(diff) {
  const lines = diff.split("\n").filter(Boolean);
  /** @param {string} line */
  const row = (line) => {
    const tag = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "div";
    return h(tag, {}, h("span", {}, line[0]), h("span", { class: "code" }, exact(line.slice(1))));
  };
  return lines.length > 0 && h("div", { class: "diff" }, lines.map(row));
}
