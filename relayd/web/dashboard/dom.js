// Building the page. Strings always become text, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flatMap((child) => child || []));
  return node;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Touches only the children that differ, so that a refresh keeps focus and selection, and announces nothing twice.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function update(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}

/**
 * @param {string} id
 * @param {HTMLElement[]} rows
 * @param {string} ifEmpty
 */
export function showRows(id, rows, ifEmpty) {
  update(byId(id), rows.length ? rows : [element("li", { className: "quiet" }, ...prose(ifEmpty))]);
}

/**
 * @param {Child[]} words
 * @param {Child[]} beside
 */
export const row = (words, ...beside) => element("li", {}, element("div", {}, ...words), ...beside);

/**
 * @param {string} text
 * @param {string} [tone] `good`, `busy`, `caution` or `bad`
 */
export const badge = (text, tone = "") => element("span", { className: `badge ${tone}` }, text);

/** @param {Child[]} children */
export const quiet = (...children) => element("p", { className: "quiet" }, ...children);

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Words written for the terminal, where backticks mark a command.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));

/** @param {unknown} error */
export const explain = (error) => capitalized(error instanceof Error ? error.message : String(error));

/**
 * Runs `work`, and shows why it failed in the element `id`.
 * @param {string} id
 * @param {() => Promise<void>} work
 */
export async function attempt(id, work) {
  byId(id).replaceChildren();
  await work().catch((error) => byId(id).replaceChildren(...prose(explain(error))));
}

/**
 * Asks before something that cannot be undone.
 * @param {{ title: string, text: string, action: string, fields?: Node[] }} question
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, text, action, fields = [] }) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  byId("confirm-fields").replaceChildren(...fields);
  byId("confirm-yes").textContent = action;
  byId("confirm-yes").onclick = () => dialog.close("yes");
  byId("confirm-no").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
