// For the HUD and the G2, which offer a prompt's answers as a list, and ask its questions one at a time.

import { sendAnswer } from "./prompts.js";

/** @import { Prompt } from "./state.js" */
/** @typedef {Record<string, string[]>} Answers */

/** @param {Prompt} prompt @param {string} label @param {import("./protocol.js").Answer} given */
export function answerChoice(prompt, label, given) {
  return { id: label, label, choose: () => sendAnswer(prompt, given) };
}

/** The answers behind "More…". @param {Prompt} prompt */
export function moreChoices(prompt) {
  return [passChoice(prompt), answerChoice(prompt, "Deny and stop the turn", { decision: "deny", stop: true })];
}

/** A form cannot be filled in from a list. @param {Prompt} prompt */
export function formChoices(prompt) {
  return [answerChoice(prompt, "Decline", { decision: "deny" }), passChoice(prompt)];
}

/** @param {Prompt} prompt */
function passChoice(prompt) {
  return answerChoice(prompt, "Leave to the terminal", { decision: "pass" });
}

/**
 * One question, and what choosing does.
 * @template Next
 * @param {Prompt} prompt
 * @param {Answers} earlier
 * @param {number} index
 * @param {(answers: Answers) => Next} askNext
 */
export function questionStep(prompt, index, earlier, askNext) {
  const { questions = [] } = prompt.request;
  const asked = questions[index];
  /** @type {Set<string>} */
  const ticked = new Set();
  /** @param {string[]} labels */
  const submit = (labels) => {
    const answers = { ...earlier, [asked.question]: labels };
    return index + 1 < questions.length ? askNext(answers) : sendAnswer(prompt, { decision: "allow", answers });
  };
  return {
    ...asked,
    title: (asked.header || "Question") + (questions.length > 1 ? ` ${index + 1}/${questions.length}` : ""),
    ticked,
    submit,
    pick(/** @type {string} */ label) {
      if (!asked.multiSelect) return submit([label]);
      if (!ticked.delete(label)) ticked.add(label);
    },
    done: () => (ticked.size > 0 ? submit([...ticked]) : undefined),
  };
}
