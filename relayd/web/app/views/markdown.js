// Markdown as elements, built from marked's tokens. HTML in it stays text, and images are never loaded.

import { Lexer } from "../../vendor/marked/marked.esm.js";
import { h, screenReaderText } from "../dom.js";
import { icon } from "../icons.js";

/** @import { MarkedToken, Token, Tokens } from "../../vendor/marked/marked.esm.js" */
/** @import { Child } from "../dom.js" */

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const LONGEST_PARSED = 64 << 10;
/** Indents and columns cannot shrink, so five indents or seven columns may push words past a narrow edge. */
const TOO_WIDE = `${":is(ul, ol, blockquote) ".repeat(5)}, th:nth-child(7)`;

/** @param {string} text */
export function markdown(text) {
  return parsed(text, false) ?? plain(text);
}

/**
 * For text that is to be approved. Markdown has ways to hide words, such as a table's surplus cells, so it is shown as
 * it was written if any letter would be lost or out of sight.
 * @param {string} text
 */
export function wholeMarkdown(text) {
  const element = parsed(text, true);
  const letters = (/** @type {string} */ it) => it.replace(/\P{L}/gu, "");
  const isWhole = element && !element.querySelector(TOO_WIDE) && letters(element.textContent ?? "") === letters(text);
  return isWhole ? element : plain(text);
}

/** @param {string} text */
function plain(text) {
  return h("div", { class: "prose verbatim" }, text);
}

/** @param {string} text @param {boolean} showsTargets */
function parsed(text, showsTargets) {
  if (text.length > LONGEST_PARSED) return null;

  /** @param {Token[]} tokens @returns {Child[]} */
  const all = (tokens) => tokens.flatMap((token) => one(/** @type {MarkedToken} */ (token)));

  /** @param {"th" | "td"} tag @param {Tokens.TableCell[]} cells */
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, { class: cell.align ?? undefined }, all(cell.tokens))),
    );

  /** @param {Tokens.Link | Tokens.Image} token @returns {Child[]} */
  const link = ({ href, text: label, tokens, raw }) => {
    const isSafe = SAFE_LINK.test(href);
    if (!isSafe && showsTargets) return [raw];
    const words = label ? all(tokens) : [href];
    const anchor = isSafe
      ? h("a", { href, target: "_blank", rel: "noopener noreferrer" }, words)
      : h("span", {}, words);
    return [anchor, showsTargets && raw.endsWith(")") && label !== "" && ` (${href})`];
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
      case "list_item":
        return h("li", { class: token.task && "task" }, all(token.tokens));
      case "checkbox":
        return [icon(token.checked ? "check" : "ring"), screenReaderText(token.raw)];
      case "code":
        return h("pre", {}, token.lang && h("small", {}, token.lang), h("code", {}, token.text));
      case "codespan":
        return h("code", {}, token.text);
      case "table":
        return h(
          "table",
          {},
          h("thead", {}, row("th", token.header)),
          h(
            "tbody",
            {},
            token.rows.map((cells) => row("td", cells)),
          ),
        );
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
