// Sends a follow-up, keeps its text until the agent has it, and hands the text back to the user if it is lost.

import { keepWords } from "./cards/unsent.js";
import { send } from "./link/connection.js";
import { TOO_LONG, isTooLongToSend } from "./model/prompts.js";
import { markReceiptUnknown } from "./model/sessions.js";
import { state } from "./model/state.js";
import { redraw } from "./redraw.js";
import { draft, saveDraft } from "./storage.js";

/** @import { SessionEvent } from "./model/protocol.js" */

/** Follow-ups from this page that await a receipt, by id. @type {Map<string, {session: string, text: string}>} */
const onTheirWay = new Map();

/** @param {import("./model/state.js").Session} session @param {string} text */
export async function followUp(session, text) {
  const id = crypto.randomUUID();
  if (isTooLongToSend({ text })) {
    session.followUp = { id, text, status: "failed", message: TOO_LONG };
    return redraw();
  }
  session.followUp = { id, text, status: "sending", message: "Sending…" };
  onTheirWay.set(id, { session: session.info.id, text });
  // A phone may discard the page long before a held message is declined.
  saveDraft(`sent:${id}`, text);
  redraw();
  const isSent = await send({ type: "send_prompt", session: session.info.id, id, text });
  if (!isSent && session.followUp?.status === "sending") markReceiptUnknown(session);
  redraw();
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

/** Call it when no more receipts will come for the follow-ups that were sent. */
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
