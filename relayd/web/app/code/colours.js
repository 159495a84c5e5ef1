// Colours code, and marks the words that a diff changes. A worker finds the places, so that no text can hang the page.
// Here they are only wrapped in spans, which cannot change a character or move a line.

import { h } from "../dom.js";

/** @import { Job, Marks, Span } from "./worker.js" */

/** So many lines are drawn at a time, which leaves room for a tap between them. */
const LINES_AT_ONCE = 100;

/** @type {Worker | undefined} */
let worker;
/** Jobs take turns, as the worker has one reply at a time. */
let queue = Promise.resolve();

/** @param {HTMLElement} code @param {string} language A fence's name. */
export function colourCode(code, language) {
  if (language) enqueue(language, [code], [" "]);
}

/** @param {HTMLElement} diff @param {string} path */
export function colourDiff(diff, path) {
  const lines = [...diff.querySelectorAll(".code")];
  const signs = lines.map((line) => line.previousElementSibling?.textContent ?? " ");
  enqueue(path.split(/[./]/).at(-1) ?? "", lines, signs);
}

/** @param {string} language @param {Element[]} lines @param {string[]} signs */
function enqueue(language, lines, signs) {
  queue = queue.then(async () => {
    const found = await askWorker({ language, signs, texts: lines.map((line) => line.textContent) });
    for (const [index, marks] of found.entries()) {
      if (index % LINES_AT_ONCE === LINES_AT_ONCE - 1) await new Promise((resolve) => setTimeout(resolve));
      wrapSpans(lines[index], marks.changes);
      wrapSpans(lines[index], marks.colours);
    }
  });
}

/** @param {Job} job @returns {Promise<Marks[]>} */
function askWorker(job) {
  const asked = (worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" }));
  return new Promise((resolve) => {
    asked.onmessage = ({ data }) => resolve(data);
    // The worker did not load, as when the connection drops. The next job starts another.
    asked.onerror = () => {
      worker = undefined;
      resolve([]);
    };
    asked.postMessage(job);
  });
}

/** @param {Element} element @param {Span[]} spans In order, and apart. */
export function wrapSpans(element, spans) {
  if (spans.length === 0) return;
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  let [start, next] = [0, 0];
  for (const node of nodes) {
    const [text, end, pieces] = [node.data, start + node.length, document.createDocumentFragment()];
    let done = 0;
    for (; next < spans.length && spans[next].from < end; next++) {
      const [from, to] = [Math.max(spans[next].from - start, 0), spans[next].to - start];
      pieces.append(text.slice(done, from), h("span", { class: spans[next].kind }, text.slice(from, to)));
      done = to;
      if (spans[next].to > end) break;
    }
    // The mark of an invisible character keeps its own colour.
    if (done > 0 && node.parentElement?.tagName !== "MARK") node.replaceWith(pieces, text.slice(done));
    start = end;
  }
}
