// What there is to read aloud, and, with the setting on, when it is read unasked.

import { state } from "../model/state.js";
import { settings } from "../storage.js";
import { dropUnwanted, queueReading } from "./speaker.js";

/** @import { Message } from "../model/protocol.js" */
/** @import { Prompt, Session } from "../model/state.js" */
/** @import { Speech } from "./speaker.js" */

/** A reply is read only after this wait, as in replayed history the next turn follows at once. */
const TIME_FOR_HISTORY_MS = 300;
/** In characters: more than the daemon reads out, and less than it takes in one request. */
const LONGEST_REPLY = 16_000;

/** Sessions seen at work since their last reply, so that their next reply is news. @type {WeakSet<Session>} */
const working = new WeakSet();
/** @type {WeakMap<Session, number>} */
const endings = new WeakMap();

/** @param {Prompt} prompt @returns {Speech} */
export function speechOfPrompt(prompt) {
  return { subject: prompt, what: { prompt: prompt.request.id }, isWanted: () => !prompt.ending };
}

/** @param {Session} session @returns {Speech} */
export function speechOfReply(session, introduction = "") {
  const { story, info } = session;
  const last = story.findLast(({ kind, undone }) => !undone && (kind === "text" || kind === "error"));
  const text = introduction + [...(last?.whole ?? last?.text ?? "")].slice(0, LONGEST_REPLY).join("");
  return { subject: session, what: { text }, isWanted: () => state.sessions.has(info.id) };
}

/** Call it just before the message is applied. @param {Message} message */
export function follow(message) {
  for (const session of state.sessions.values()) if (session.info.state !== "idle") working.add(session);
  queueMicrotask(dropUnwanted);
  if (message.type === "permission_request" && !state.prompts.has(message.id))
    queueMicrotask(() => readPromptUnasked(state.prompts.get(message.id)));

  const session = "seq" in message && state.sessions.get(message.session);
  if (!session || !["user_message", "assistant_delta", "turn_done"].includes(message.type)) return;
  clearTimeout(endings.get(session));
  if (message.type === "turn_done")
    endings.set(session, setTimeout(readReplyUnasked, TIME_FOR_HISTORY_MS, session, message.interrupted));
}

function readsUnasked() {
  return settings.aloud && state.voice.includes("speak");
}

/** @param {Prompt | undefined} prompt */
function readPromptUnasked(prompt) {
  if (prompt && readsUnasked()) queueReading(speechOfPrompt(prompt));
}

/** @param {Session} session @param {boolean} wasInterrupted */
function readReplyUnasked(session, wasInterrupted) {
  const last = session.story.findLast(({ kind }) => kind !== "call" && kind !== "note");
  if (!working.delete(session) || wasInterrupted || !last || last.kind === "user" || !readsUnasked()) return;
  queueReading(speechOfReply(session, state.sessions.size > 1 ? `${session.info.title}:\n\n` : ""));
}
