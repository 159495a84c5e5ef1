// What the pages of a session's work share.

import { diffLines } from "../cards/content.js";
import { button, h } from "../dom.js";
import { openSession } from "../route.js";
import { addToDraft } from "../storage.js";

/** @import { Session } from "../model/state.js" */

/** @param {string | undefined} words */
export function remark(words) {
  return h("p", { class: "remark", role: "status", hidden: !words }, words);
}

/** @param {string} message @param {() => void} retry */
export function failure(message, retry) {
  return h("div", { class: "failure" }, h("p", { role: "alert" }, message), button({ class: "secondary" }, retry, "Try again"));
}

/** A diff in which a tap on a line offers to quote it. @param {string} diff @param {string} path @param {Session} session */
export function quotableDiff(diff, path, session) {
  const element = diffLines(diff, path);
  element.addEventListener("click", ({ target }) => {
    const line = /** @type {Element} */ (target).closest(".diff > :not(.hunk)");
    if (!line || !session.info.canSend || !getSelection()?.isCollapsed) return;
    const wasOffered = line.querySelector(".quote") !== null;
    document.querySelector(".quote")?.remove();
    if (!wasOffered) line.append(button({ class: "quote secondary" }, () => quote(line, path, session), "Quote"));
  });
  return element;
}

/** @param {Element} line @param {string} path @param {Session} session */
function quote(line, path, { info }) {
  const [key, number] = [`session:${info.id}`, lineNumberOf(line)];
  const place = path + (number ? `:${number}` : "") + (line.tagName === "DEL" ? " (removed)" : "");
  const quoted = `${place}\n> ${line.querySelector(".code")?.textContent.trim()}\n`;
  addToDraft(key, quoted);
  openSession(info.id);
  /** @type {HTMLElement | null} */ (document.querySelector(".composer textarea"))?.focus();
}

/** In the file as it is now. @param {Element} line */
function lineNumberOf(line) {
  let offset = 0;
  for (let above = line.previousElementSibling; above; above = above.previousElementSibling) {
    const start = above.matches(".hunk") && /^@@ \S+ \+(\d+)/.exec(above.textContent);
    if (start) return Number(start[1]) + offset;
    if (!above.matches("del, .hunk")) offset += 1;
  }
  return undefined;
}
