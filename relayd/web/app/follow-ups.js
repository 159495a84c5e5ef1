// Sends a follow-up, keeps its text until the agent has it, and hands the text back to the user if it is lost.

import { keepWords } from "./cards/unsent.js";
import { send } from "./link/connection.js";
import { TOO_LONG, isTooLongToSend } from "./model/prompts.js";
import { isGoneForGood, markReceiptUnknown } from "./model/sessions.js";
import { state } from "./model/state.js";
import { resume } from "./model/updates.js";
import { redraw } from "./redraw.js";
import { DRAFT_LIFE_MS, draft, replaceDraft, saveSharedRecord, sharedRecord } from "./storage.js";

/** @import { Resume, SessionEvent } from "./model/protocol.js" */
/** @import { Receipt, Session } from "./model/state.js" */

/**
 * A follow-up that the agent does not have yet. It is stored, as a phone may discard the page long before then.
 * @typedef {{id: string, session: string, text: string, status: Receipt, at: number, after?: Resume,
 *   canCancel?: boolean, isCancelled?: boolean}} Pending
 */

const TIME_TO_RECEIPT_MS = 7000;

/** Oldest first. @param {string} [session] @returns {Pending[]} */
export function pendingFollowUps(session) {
  const all = /** @type {Pending[]} */ (Object.values(sharedRecord("sent")));
  return all.filter((it) => Date.now() - it.at < DRAFT_LIFE_MS && (!session || it.session === session));
}

/** @param {(all: Pending[]) => Pending[]} change */
function changePending(change) {
  saveSharedRecord("sent", Object.fromEntries(change(pendingFollowUps()).map((it) => [it.id, it])));
}

/** @param {Receipt} status @param {(it: Pending) => boolean} applies */
function markPending(status, applies) {
  changePending((all) => all.map((it) => (applies(it) ? { ...it, status, canCancel: false } : it)));
}

/**
 * Takes the text out of the session's box at once, so that no reload or other tab can send it again.
 * @param {Session} session @param {string} text @param {string} [attachment]
 */
export async function followUp(session, text, attachment) {
  const [id, sessionId] = [crypto.randomUUID(), session.info.id];
  if (isTooLongToSend({ text })) {
    session.followUp = { id, text, status: "failed", message: TOO_LONG };
    return redraw();
  }
  session.followUp = { id, text, status: "sending", message: "Sending…" };
  const after = resume && { ...resume };
  changePending((all) => [...all, { id, session: sessionId, text, status: "sending", at: Date.now(), after }]);
  replaceDraft(`session:${sessionId}`, "");
  redraw();
  if (await send({ type: "send_prompt", session: sessionId, id, text, asUser: true, attachment })) return;
  markPending("unknown", (it) => it.id === id && it.status === "sending");
  if (session.followUp?.status === "sending") markReceiptUnknown(session);
  redraw();
}

/** @param {SessionEvent} event */
export function followSentText(event) {
  if (event.type === "user_message") {
    // History comes again after a reload, and may hold the same words from earlier.
    const isLater = (/** @type {Pending} */ { after }) => after?.run !== resume?.run || event.seq > (after?.seq ?? 0);
    const arrived = pendingFollowUps(event.session).find((it) => it.text.trim() === event.text && isLater(it));
    if (arrived) forgetPending(arrived);
  }
  if (event.type !== "send_result" && event.type !== "send_status") return;
  const status = event.type === "send_result" ? event.status : event.state;
  const pending = pendingFollowUps().find((it) => it.id === event.id);
  if (!pending) return;
  if (status === "taken") forgetPending(pending);
  else if (status === "failed" || status === "refused" || (status === "dropped" && pending.isCancelled))
    returnToBox(pending);
  else if (status === "dropped") setAside(pending);
  else updatePending(pending, { status, canCancel: event.type === "send_status" && event.canCancel });
}

/** @param {Pending} pending @param {Partial<Pending>} changes */
export function updatePending({ id }, changes) {
  changePending((all) => all.map((it) => (it.id === id ? { ...it, ...changes } : it)));
}

/** No receipt comes from a session that has ended. One that can still be read shows its own. */
export function handBackFromEndedSessions() {
  for (const it of pendingFollowUps()) if (isGoneForGood(it.session)) setAside(it);
}

/** Call it when no more receipts may come. Those that the daemon then sends again correct this. */
export function stopFollowingSentTexts() {
  const isUnderWay = (/** @type {Pending} */ it) => it.status === "sending" && Date.now() - it.at < TIME_TO_RECEIPT_MS;
  markPending("unknown", (it) => !isUnderWay(it));
  setTimeout(() => {
    markPending("unknown", (it) => it.status === "sending" && !isUnderWay(it));
    redraw();
  }, TIME_TO_RECEIPT_MS);
}

/** @param {Pending} pending */
export function returnToBox(pending) {
  const key = `session:${pending.session}`;
  if (draft(key) || !state.sessions.has(pending.session)) return setAside(pending);
  replaceDraft(key, pending.text);
  forgetPending(pending);
}

/** @param {Pending} pending */
function setAside(pending) {
  keepWords(pending.text);
  forgetPending(pending);
}

/** @param {Pending} pending */
export function forgetPending({ id }) {
  changePending((all) => all.filter((it) => it.id !== id));
}
