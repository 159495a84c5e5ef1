// What the user can tell the daemon. Nothing is queued or sent twice: an answer is for the moment it was given in.

import { send } from "../link/connection.js";
import { redraw } from "../redraw.js";
import { keepSentText } from "./sent.js";
import { doubtReceipt } from "./sessions.js";
import { canAnswer } from "./state.js";
import { refuse } from "./updates.js";

/** @import { Answer } from "./protocol.js" */
/** @import { Prompt, Session } from "./state.js" */

const ACTIVITY_EVERY_MS = 5000;
const LONGEST_TEXT_BYTES = 100 << 10;
const TOO_LONG = "That is over 100 KiB. Shorten it and send it again.";

/** @type {WeakMap<Prompt, number>} */
const lastActivity = new WeakMap();

/** @param {object} message */
function isTooLongToSend(message) {
  return new Blob([JSON.stringify(message)]).size > LONGEST_TEXT_BYTES;
}

/** @param {Prompt} prompt @param {Answer} given */
export function answer(prompt, given) {
  const { session, id } = prompt.request;
  if (!canAnswer(prompt)) return;
  if (isTooLongToSend(given)) return refuse(id, TOO_LONG);
  Object.assign(prompt, { sent: given, problem: undefined });
  // If it fails we reconnect, and learn then whether the prompt is still open.
  void send({ type: "permission_response", session, id, ...given });
  redraw();
}

/** Keeps a hidden dialog from going back to the terminal under the user's hands. @param {Prompt} prompt */
export function noteActivity(prompt) {
  if (!canAnswer(prompt) || Date.now() - (lastActivity.get(prompt) ?? 0) < ACTIVITY_EVERY_MS) return;
  lastActivity.set(prompt, Date.now());
  void send({ type: "permission_activity", session: prompt.request.session, id: prompt.request.id });
}

/** @param {Session} session @param {string} text */
export async function followUp(session, text) {
  const id = crypto.randomUUID();
  const fits = !isTooLongToSend({ text });
  session.followUp = fits
    ? { id, text, status: "sending", message: "Sending…" }
    : { id, text, status: "failed", message: TOO_LONG };
  if (fits) keepSentText(session.info.id, id, text);
  redraw();
  const isLost = fits && !(await send({ type: "send_prompt", session: session.info.id, id, text }));
  if (isLost && session.followUp?.status === "sending") doubtReceipt(session);
  redraw();
}
