// All that a person must see before they may allow a prompt. Cards and the HUD show the same.

import { h, screenReaderText } from "../dom.js";
import { icon } from "../icons.js";
import { withoutWarning } from "../labels.js";
import { deferred, withDeferred } from "../lazy-load.js";
import { exact } from "./exact-text.js";

/** @import { Flag, LinkArgumentName, Option, Request } from "../model/protocol.js" */

const MOST_CHARACTERS = 256 << 10;
const MOST_LINES = 5000;
/** A longer name may not fit in a title. */
const LONGEST_TOOL_IN_TITLE = 16;
/** @type {LinkArgumentName} The argument that says where a path really leads. */
const LINK_ARGUMENT = "links to";

/** @type {Record<Flag, string>} */
const FLAGS = {
  no_sandbox: "No sandbox",
  background: "In the background",
  every_match: "Replaces every match",
  overwrites: "Overwrites the file",
  may_overwrite: "May overwrite the file",
  joins_next_line: "Joins the next line",
  may_join_next_line: "May join the next line",
  crlf: "CRLF",
};
/** @type {Flag[]} */
const MILD_FLAGS = ["background", "crlf"];

/** Whether the request is too long to show, and so can only be denied here. @param {Request} request */
export function isTooLong({ truncated, description, diff = "", questions = [], fields = [] }) {
  const options = questions.flatMap((it) => it.options).map((it) => it.label + it.description + (it.preview ?? ""));
  const text = description + diff + options.join("\n") + JSON.stringify(fields);
  return truncated || text.length > MOST_CHARACTERS || text.split("\n").length > MOST_LINES;
}

/** @param {Request} request */
export function content(request) {
  const warning =
    request.warning && h("p", { class: "warning" }, icon("warning"), screenReaderText("Warning: "), request.warning);
  if (isTooLong(request)) {
    const tooLong = h("p", { class: "flag" }, icon("warning"), "Too long to show. Only the terminal can allow it.");
    return h(
      "div",
      { class: "content" },
      warning,
      tooLong,
      h("pre", { class: "code" }, exact(`${withoutWarning(request).slice(0, 200)}…`)),
    );
  }
  if (request.kind === "plan")
    return h("div", { class: "content plan" }, formatted(request.description));
  const { kind, tool, flags = [], flagCodes = [], arguments: fields = [], diff } = request;
  const badges = flags.map((text, at) => flag(flagCodes[at], text));
  const links = fields.filter(({ name }) => name === LINK_ARGUMENT);
  const others = fields.filter(({ name }) => name !== LINK_ARGUMENT);
  const needsName = kind === "other" && tool.length > LONGEST_TOOL_IN_TITLE && fields.length > 0;
  return h(
    "div",
    { class: "content" },
    warning,
    flags.length > 0 && h("p", { class: "flags" }, badges),
    subject(request),
    needsName && h("pre", { class: "code" }, h("b", {}, exact(tool))),
    links.length > 0 && h("dl", { class: "links" }, links.map(argument)),
    diff !== undefined && diffLines(diff, request.subject ?? ""),
    others.length > 0 && h("dl", {}, others.map(argument)),
    !request.subject && fields.length === 0 && h("pre", { class: "code" }, exact(withoutWarning(request))),
  );
}

/** Markdown that is part of a prompt. @param {string} text */
export function formatted(text) {
  return deferred?.wholeMarkdown(text) ?? text;
}

/** What a card's Copy takes: the command, or the text as the edit leaves it. @param {Request} request */
export function textToCopy({ kind, input = {}, subject: command, description }) {
  if (kind === "command") return command;
  return kind === "plan" ? description : [input.content, input.new_string].find((it) => typeof it === "string");
}

/** What "always" would add. @param {Request} request */
export function grants({ always = [] }) {
  const rules = always.map((rule) => h("pre", { class: "code" }, exact(rule)));
  return h("div", { class: "content" }, rules);
}

/** @param {Option} option */
export function optionWords({ label, description }) {
  // A label such as "1. Yes" or "*" is no list, so only its code and emphasis are drawn.
  const name = h("b", {}, /`.+`|\*\*.+\*\*/.test(label) ? formatted(label) : label);
  return [name, description && h("small", {}, formatted(description))];
}

/** A drawing in text breaks if it wraps, so the styles shrink it to its widest line, within reason. @param {Option} option */
export function preview({ label, preview: text }) {
  if (!text) return null;
  const element = h("pre", {}, text);
  const columns = text.split("\n").reduce((most, line) => Math.max(most, line.replaceAll("\t", "  ").length), 1);
  element.style.setProperty("--columns", String(columns));
  return h("div", { class: "preview", role: "group", "aria-label": `Preview of ${label}` }, element);
}

/** A flag that is newer than this page is shown in the daemon's words. @param {Flag} code @param {string} text */
function flag(code, text) {
  const isMild = MILD_FLAGS.includes(code);
  return h("span", { class: isMild ? "flag mild" : "flag" }, !isMild && icon("warning"), FLAGS[code] ?? text);
}

/** @param {{name: string, value: string}} field */
function argument({ name, value }) {
  return h("div", {}, h("dt", {}, exact(name)), h("dd", { class: "code" }, exact(value)));
}

/** @param {Request} request */
function subject({ kind, subject: text, diff }) {
  if (!text) return null;
  if (kind === "command") return h("pre", { class: "code command" }, exact(text));
  if (kind === "fetch")
    return h(
      "div",
      { class: "subject" },
      h("p", { class: "host" }, hostOf(text)),
      h("pre", { class: "code dim" }, exact(text)),
    );
  const cut = kind === "mcp" ? Math.max(0, text.indexOf(" ")) : text.lastIndexOf("/") + 1;
  const name = h(
    "pre",
    { class: "code" },
    h("span", { class: "dim" }, exact(text.slice(0, cut))),
    h("b", {}, exact(text.slice(cut))),
  );
  return h("div", { class: "subject file" }, name, diff !== undefined && tally(countsOf(diff)));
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
function countsOf(diff) {
  const [added, removed] = [/^\+/gm, /^-/gm].map((mark) => diff.match(mark)?.length ?? 0);
  return { added, removed };
}

/** @param {{added: number, removed: number}} counts */
export function tally({ added, removed }) {
  return h(
    "span",
    { class: "tally" },
    added > 0 && h("span", { class: "added" }, `+${added}`),
    removed > 0 && h("span", { class: "removed" }, `−${removed}`),
  );
}

/** @param {string} diff @param {string} path */
export function diffLines(diff, path) {
  const lines = diff.split("\n").filter(Boolean);
  /** @param {string} line */
  const row = (line) => {
    if (line[0] === "@" || line[0] === "\\") return h("p", { class: "hunk" }, line);
    const tag = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "div";
    return h(tag, {}, h("span", {}, line[0]), h("span", { class: "code" }, exact(line.slice(1))));
  };
  if (lines.length === 0) return h("p", { class: "dim" }, "No text");
  const element = h("div", { class: "diff" }, lines.map(row));
  withDeferred((it) => it.colourDiff(element, path));
  return element;
}
