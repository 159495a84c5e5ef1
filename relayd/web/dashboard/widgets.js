// The rows, badges, messages and dialog that the dashboard's panels share.

import { button, byId, h, setChildren } from "../app/dom.js";
import { dismiss, state } from "./state.js";

/** @import { Child } from "../app/dom.js" */
/** @import { Panel } from "./state.js" */

/**
 * Touches only the children that differ, so that a refresh keeps focus and selection, and announces nothing twice.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function update(parent, children) {
  const old = parent.children;
  const kept = children.map((child, index) => (old[index]?.isEqualNode(child) ? old[index] : child));
  setChildren(parent, kept);
}

/**
 * @param {string} id
 * @param {HTMLElement[]} rows
 * @param {string} ifEmpty
 */
export function showRows(id, rows, ifEmpty) {
  update(byId(id), rows.length ? rows : [h("li", {}, quiet(...prose(ifEmpty)))]);
}

/**
 * @param {Child[]} words
 * @param {Child[]} beside
 */
export const row = (words, ...beside) => h("li", {}, h("div", {}, ...words), ...beside);

/**
 * @param {string} text
 * @param {string} [tone] `good`, `busy`, `caution` or `bad`
 */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** @param {string} text */
export const notice = (text) => h("li", { class: "notice" }, prose(text));

/** @param {Child[]} children */
export const quiet = (...children) => h("p", { class: "quiet" }, ...children);

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Words written for the terminal, where backticks mark a command.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

/** @param {unknown} error */
export const explain = (error) => capitalized(error instanceof Error ? error.message : String(error));

/** Shows what the panel's last action left to say. @param {Panel} panel */
export function showRemark(panel) {
  const { lines = [], isError = false } = state.remarks[panel] ?? {};
  update(byId(`${panel}-error`), isError ? lines.map((line) => h("span", {}, prose(capitalized(line)))) : []);
  const notes = isError ? [] : lines.map(notice);
  if (notes.length) notes.push(h("li", { class: "actions" }, button({}, () => dismiss(panel), "Dismiss")));
  update(byId(`${panel}-notes`), notes);
}

const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));

/** Counts as a no. */
export const closeDialog = () => dialog.close();

/**
 * Asks before something that cannot be undone.
 * @param {{ title: string, text: string, action: string, fields?: Node[] }} question
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, text, action, fields = [] }) {
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  byId("confirm-fields").replaceChildren(...fields);
  byId("confirm-yes").textContent = action;
  byId("confirm-yes").onclick = () => dialog.close("yes");
  byId("confirm-no").onclick = closeDialog;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
