// Markdown as elements, built from marked's tokens. HTML in it stays text, and images are never loaded.

import { Lexer } from "../../vendor/marked/marked.esm.js";
import { colourCode } from "../code/colours.js";
import { copyButton } from "../code/copy.js";
import { h, screenReaderText } from "../dom.js";
import { icon } from "../icons.js";

/** @import { MarkedToken, Token, Tokens } from "../../vendor/marked/marked.esm.js" */
/** @import { Child } from "../dom.js" */

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const LONGEST_PARSED = 64 << 10;
/** Indents cannot shrink, so five of them may push words past a narrow edge. */
const TOO_WIDE = ":is(ul, ol, blockquote) ".repeat(5);
/** How many characters of a table fit across a small phone. */
const TABLE_CHARACTERS = 32;
/** A column of sentences gets no narrower than this. The table scrolls instead. */
const NARROWEST_COLUMN = 18;

/** @param {string} text */
export function markdown(text) {
  return parsed(text, false) ?? plain(text);
}

/**
 * For text that is to be approved. Markdown has ways to hide words, such as a table's surplus cells, so it is shown as
 * it was written if any letter or digit would be lost or out of sight.
 * @param {string} text
 */
export function wholeMarkdown(text) {
  const element = parsed(text, true);
  const letters = (/** @type {string} */ it) => it.replace(/[^\p{L}\p{N}]/gu, "");
  const isWhole = element && !element.querySelector(TOO_WIDE) && letters(element.textContent ?? "") === letters(text);
  return isWhole ? element : plain(text);
}

/** @param {string} text */
function plain(text) {
  return h("div", { class: "prose verbatim" }, text);
}

/** @param {string} text @param {boolean} isToApprove */
function parsed(text, isToApprove) {
  if (text.length > LONGEST_PARSED) return null;

  /** @param {Token[]} tokens @returns {Child[]} */
  const all = (tokens) =>
    tokens.flatMap((token, index) =>
      isToApprove && mayBeCode(token, tokens[index - 1]) ? token.raw : one(/** @type {MarkedToken} */ (token)),
    );

  /** A table that is to be approved never scrolls sideways: too wide, it lists each row's cells. */
  const table = (/** @type {Tokens.Table} */ { header, rows }) => {
    const lines = [header, ...rows].map((cells, index) => {
      const drawn = cells.map(({ align, tokens }, column) =>
        h(index ? "td" : "th", { class: align ?? undefined, "data-label": index > 0 && header[column].text }, all(tokens)),
      );
      return h("tr", {}, drawn);
    });
    const widths = header.map((_, column) => columnWidth(lines.map((it) => it.cells[column].textContent), isToApprove));
    for (const [column, width] of widths.entries()) lines[0].cells[column].style.setProperty("--width", `${width}ch`);
    const isStacked = isToApprove && widths.reduce((sum, width) => sum + width + 1, 0) > TABLE_CHARACTERS;
    const element = h("table", { class: isStacked && "stacked" }, h("thead", {}, lines[0]), h("tbody", {}, lines.slice(1)));
    return isToApprove ? element : h("div", { class: "scrolls", tabindex: "0", role: "group", "aria-label": "Table" }, element);
  };

  /** @param {Tokens.Link | Tokens.Image} token @returns {Child[]} */
  const link = ({ href, text: label, tokens, raw }) => {
    const isSafe = SAFE_LINK.test(href);
    if (!isSafe && isToApprove) return [raw];
    const words = label ? all(tokens) : [href];
    const anchor = isSafe
      ? h("a", { href, target: "_blank", rel: "noopener noreferrer" }, words)
      : h("span", {}, words);
    return [anchor, isToApprove && raw.endsWith(")") && label !== "" && ` (${href})`];
  };

  /** @param {MarkedToken} token @returns {Child | Child[]} */
  const one = (token) => {
    switch (token.type) {
      case "space":
        return null;
      case "paragraph":
        return h("p", {}, all(token.tokens));
      case "heading":
        return h("p", { class: `heading depth-${token.depth}` }, all(token.tokens));
      case "blockquote":
      case "strong":
      case "em":
      case "del":
        return h(token.type, {}, all(token.tokens));
      case "list":
        return token.ordered
          ? h("ol", { start: String(token.start) }, all(token.items))
          : h("ul", {}, all(token.items));
      case "list_item": {
        const number = isToApprove && /^\s*(\d+)[.)]/.exec(token.raw)?.[1];
        // The hidden copy of the number is for the check that no digit is lost.
        const written = number && h("span", { hidden: true }, number);
        return h("li", { class: token.task && "task", value: number }, written, all(token.tokens));
      }
      case "checkbox":
        return [icon(token.checked ? "check" : "ring"), screenReaderText(token.raw)];
      case "code":
        return codeBlock(token);
      case "codespan":
        return h("code", {}, token.text);
      case "table":
        return table(token);
      case "link":
      case "image":
        return link(token);
      case "br":
      case "hr":
        return h(token.type);
      case "escape":
        return token.text;
      case "text":
        // `text` has its character references decoded, which would bring back the invisible ones.
        return token.tokens ? all(token.tokens) : token.raw;
      default:
        return token.type === "def" || token.block ? h("p", { class: "verbatim" }, token.raw.trim()) : token.raw;
    }
  };

  try {
    return h("div", { class: "prose" }, all(Lexer.lex(text, { gfm: true, breaks: true })));
  } catch {
    // The Markdown is nested so deeply that the stack overflowed.
    return null;
  }
}

/** @param {Tokens.Code} token */
function codeBlock({ lang = "", text }) {
  const code = h("code", {}, text);
  colourCode(code, lang.split(" ")[0]);
  return h("pre", {}, copyButton("Copy the code", text), lang && h("small", {}, lang), code);
}

/** In characters: enough for the longest word. @param {string[]} texts @param {boolean} isTight */
function columnWidth(texts, isTight) {
  let width = 1;
  for (const text of texts) {
    if (!isTight) width = Math.max(width, Math.min(text.length, NARROWEST_COLUMN));
    for (const word of text.split(/\s/)) width = Math.max(width, word.length);
  }
  return width + 1;
}

/** Whether the marks that Markdown would drop may be meant as they stand, as in `*.o lib/*`, `2*3*4` or `__init__`. */
function mayBeCode(/** @type {Token} */ { type, raw }, /** @type {Token | undefined} */ before) {
  if (type !== "em" && type !== "strong") return type === "del" || type === "escape";
  return !/^\*+[\p{L}\p{N}`"'(][^]*[^/_.-]\.?\*$/u.test(raw) || /[^\s("']$/.test(before?.raw ?? "");
}
