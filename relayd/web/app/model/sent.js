// Keeps the text of each follow-up until the model has it, and hands it back to the user if it never will.

import { keepWords } from "../cards/unsent.js";
import { draft, saveDraft } from "../storage.js";
import { state } from "./state.js";

/** @import { SessionEvent } from "./protocol.js" */

/** Sent from this page, and still followed. By id. @type {Map<string, {session: string, text: string}>} */
const onTheirWay = new Map();

/** @param {string} session @param {string} id @param {string} text */
export function keepSentText(session, id, text) {
  onTheirWay.set(id, { session, text });
  // A phone may discard the page long before a held message is declined.
  saveDraft(`sent:${id}`, text);
}

/** @param {SessionEvent} event */
export function followSentText(event) {
  if (event.type !== "send_result" && event.type !== "send_status") return;
  const step = event.type === "send_result" ? event.status : event.state;
  if (step === "taken") forgetSentText(event.id);
  else if (step === "dropped" || step === "failed") handBack(event.session, event.id);
}

/** No receipt comes from a session that has left the list. */
export function handBackFromEndedSessions() {
  for (const [id, { session }] of onTheirWay) if (!state.sessions.has(session)) handBack(session, id);
}

/** For when nothing more will be heard of them. */
export function stopFollowingSentTexts() {
  onTheirWay.clear();
}

/** @param {string} session @param {string} id */
function handBack(session, id) {
  const text = onTheirWay.get(id)?.text ?? draft(`sent:${id}`);
  const isStillInItsBox = state.sessions.has(session) && draft(`session:${session}`) === text;
  if (!isStillInItsBox) keepWords(text);
  forgetSentText(id);
}

/** @param {string} id */
function forgetSentText(id) {
  onTheirWay.delete(id);
  saveDraft(`sent:${id}`, "");
}
