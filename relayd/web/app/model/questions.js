// For displays that ask a prompt's questions one at a time.

/** @import { Question, Request } from "./protocol.js" */

/** @typedef {Record<string, string[]>} Answers */

/**
 * One question, and what choosing does.
 * @template Next
 * @param {Request} request
 * @param {Answers} earlier
 * @param {number} index
 * @param {(answers: Answers) => Next} askNext
 * @param {(answers: Answers) => void} finish
 */
export function questionStep({ questions = [] }, index, earlier, askNext, finish) {
  /** @type {Question} */
  const asked = questions[index];
  /** @type {Set<string>} */
  const ticked = new Set();
  /** @param {string[]} labels */
  const settle = (labels) => {
    const answers = { ...earlier, [asked.question]: labels };
    return index + 1 < questions.length ? askNext(answers) : finish(answers);
  };
  return {
    ...asked,
    title: (asked.header || "Question") + (questions.length > 1 ? ` ${index + 1}/${questions.length}` : ""),
    ticked,
    settle,
    pick: (/** @type {string} */ label) =>
      asked.multiSelect ? void (ticked.delete(label) || ticked.add(label)) : settle([label]),
    done: () => (ticked.size > 0 ? settle([...ticked]) : undefined),
  };
}
