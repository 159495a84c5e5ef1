// Answering a prompt, and its end. Nothing is queued or sent twice: an answer is for the moment it was given in.

import { client } from "./client.js";
import { canAnswer, state } from "./state.js";

/** @import { Prompt } from "./state.js" */

export const TOO_LONG = "That is over 100 KiB. Shorten it and send it again.";
const LONGEST_TEXT_BYTES = 100 << 10;
const ACTIVITY_EVERY_MS = 5000;
const TIME_TO_CONFIRM_MS = 8000;

/** @type {WeakMap<Prompt, number>} */
const lastActivity = new WeakMap();

/** @param {object} message */
export function isTooLongToSend(message) {
  return new Blob([JSON.stringify(message)]).size > LONGEST_TEXT_BYTES;
}

/** @param {Prompt} prompt @param {import("./protocol.js").Answer} given */
export function sendAnswer(prompt, given) {
  if (!canAnswer(prompt)) return;
  if (isTooLongToSend(given)) return refuse(prompt.request.id, TOO_LONG);
  Object.assign(prompt, { sent: given, problem: undefined });
  // If sending fails we reconnect, and learn then whether the prompt is still open.
  client.send({ type: "permission_response", session: prompt.request.session, id: prompt.request.id, ...given });
  const timer = setInterval(() => {
    if (prompt.sent !== given || prompt.ending || !state.prompts.has(prompt.request.id)) clearInterval(timer);
    else if (state.link === "live") client.reconnect();
  }, TIME_TO_CONFIRM_MS);
}

/** Keeps a hidden dialog from going back to the terminal while the user reads or types. @param {Prompt} prompt */
export function noteActivity(prompt) {
  if (!canAnswer(prompt) || Date.now() - (lastActivity.get(prompt) ?? 0) < ACTIVITY_EVERY_MS) return;
  lastActivity.set(prompt, Date.now());
  client.send({ type: "permission_activity", session: prompt.request.session, id: prompt.request.id });
}

/** Shows why an answer decided nothing, and lets the user give another. @param {string} id @param {string} problem */
export function refuse(id, problem) {
  const prompt = state.prompts.get(id);
  if (prompt && !prompt.ending) Object.assign(prompt, { sent: undefined, problem });
}

/** @param {string} id @param {NonNullable<Prompt["ending"]>} ending */
export function endPrompt(id, ending) {
  const prompt = state.prompts.get(id);
  if (!prompt || prompt.ending) return;
  prompt.ending = ending;
  client.onPromptEnded?.(prompt);
  setTimeout(() => {
    state.prompts.delete(id);
    client.redraw();
  }, client.lingerMs(prompt));
}
