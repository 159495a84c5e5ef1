// The daemon's messages applied to the state that the web app also keeps, and what the wearer can tell the daemon.

import { overruledIn, timeLeft } from "../app/cards/words.js";
import {
  awaitSessions,
  doubtReceipt,
  doubtReceipts,
  isAwaitingReceipt,
  listSessions,
  noteDaemonState,
  noteStatus,
} from "../app/model/sessions.js";
import { canAnswer, newPrompt, openPrompts, state } from "../app/model/state.js";
import { tell } from "../app/model/story.js";
import { transmit } from "./link.js";

/** @import { Answer, Message, Ready } from "../app/model/protocol.js" */
/** @import { Notice, Prompt, Session } from "../app/model/state.js" */

/** How long an ended prompt stays to say how it ended. */
const ENDING_MS = { expected: 900, surprising: 2500 };

/** `resume` is for the next `hello`. @type {{resume?: {run: string, seq: number}, canListen: boolean}} */
export const daemon = { canListen: false };
/** Dismissed, but the daemon may not have heard. @type {Set<string>} */
const acknowledged = new Set();
/** @type {(() => void)[]} */
const watchers = [];
let [lastId, nextSecond] = [0, 0];

/** @param {() => void} watcher */
export function watch(watcher) {
  watchers.push(watcher);
}

export function changed() {
  for (const watcher of watchers) watcher();
}

/** @param {Message} message */
export function absorb(message) {
  switch (message.type) {
    case "ready":
      return startWith(message);
    case "session_list":
      return listSessions(message.sessions);
    case "status":
      return noteStatus(message);
    case "daemon_state":
      return noteDaemonState(message, changed);
    case "permission_request":
      if (!state.prompts.has(message.id)) state.prompts.set(message.id, newPrompt(message));
      return countDown();
    case "permission_cancel":
      if (message.outcome !== "overruled") return endPrompt(state.prompts.get(message.id), message);
      Object.assign(state.prompts.get(message.id) ?? {}, { ending: message });
      return showBriefly({ kind: "display", id: "", text: overruledIn(message.session) });
    case "permission_result":
      if (!message.ok)
        Object.assign(state.prompts.get(message.id) ?? {}, { sent: undefined, problem: message.message });
      return;
    case "notification":
      if (acknowledged.has(message.id)) transmit({ type: "ack", id: message.id });
      else if (!state.notices.some(({ id }) => id === message.id))
        state.notices.push({ ...message, kind: message.origin });
      return;
    case "display":
      return showBriefly({ kind: "display", id: "", text: message.text }, message.seconds);
  }
  if (!("seq" in message) || !daemon.resume) return;
  daemon.resume.seq = Math.max(daemon.resume.seq, message.seq);
  const session = state.sessions.get(message.session);
  if (!session) return;
  // What became of the last follow-up is old news by then.
  if (message.type === "user_message" && !isAwaitingReceipt(session)) session.followUp = undefined;
  tell(session, message);
}

export function forgetDaemon() {
  Object.assign(state, { sessions: new Map(), absent: new Map(), prompts: new Map() });
  Object.assign(state, { notices: [], paused: false, problems: [] });
  daemon.resume = undefined;
}

/** Nothing is queued: an answer is for the moment it was given in. @param {Prompt} prompt @param {Answer} given */
export function giveAnswer(prompt, given) {
  if (!canAnswer(prompt)) return;
  Object.assign(prompt, { sent: given, problem: undefined });
  transmit({ type: "permission_response", session: prompt.request.session, id: prompt.request.id, ...given });
}

/** Keeps a hidden dialog from going back to the terminal while it is read. @param {Prompt} prompt */
export function noteActivity({ request: { session, id } }) {
  transmit({ type: "permission_activity", session, id });
}

/** @param {Session} session @param {string} text */
export function sendFollowUp(session, text) {
  const id = `${Date.now()}-${++lastId}`;
  session.followUp = { id, text, status: "sending", message: "Sending…" };
  transmit({ type: "send_prompt", session: session.info.id, id, text });
}

/** A message stays in the outbox until this, so that glasses on a table lose none. @param {Notice} notice */
export function dismissNotice(notice) {
  state.notices = state.notices.filter((it) => it !== notice);
  if (notice.kind === "display") return;
  acknowledged.add(notice.id);
  transmit({ type: "ack", id: notice.id });
}

/** @param {Ready} ready */
function startWith({ device, run, resumed, prompts, voice = [] }) {
  Object.assign(state, { device, paused: false, problems: [] });
  awaitSessions(changed);
  daemon.canListen = voice.includes("listen");
  for (const prompt of openPrompts()) {
    if (!prompts.includes(prompt.request.id)) endPrompt(prompt, { outcome: "unknown" });
    else if (prompt.sent) Object.assign(prompt, { sent: undefined, problem: "Your answer did not arrive" });
  }
  if (!resumed) {
    daemon.resume = { run, seq: 0 };
    doubtReceipts();
  }
  for (const session of state.sessions.values()) {
    if (!resumed) session.story = [];
    if (session.followUp?.status === "sending") doubtReceipt(session);
  }
}

/** Redraws each second, for as long as some prompt has a deadline. */
function countDown() {
  clearTimeout(nextSecond);
  if (!openPrompts().some(timeLeft)) return;
  nextSecond = setTimeout(() => {
    changed();
    countDown();
  }, 1000);
}

/** @param {Prompt | undefined} prompt @param {NonNullable<Prompt["ending"]>} ending */
function endPrompt(prompt, ending) {
  if (!prompt || prompt.ending) return;
  prompt.ending = ending;
  const forget = () => state.prompts.delete(prompt.request.id) && changed();
  setTimeout(forget, ending.by === state.device ? ENDING_MS.expected : ENDING_MS.surprising);
}

/** @param {Notice} notice @param {number} [seconds] */
function showBriefly(notice, seconds) {
  state.notices = [notice, ...state.notices.filter(({ kind }) => kind !== "display")];
  if (!seconds) return;
  setTimeout(() => {
    dismissNotice(notice);
    changed();
  }, seconds * 1000);
}
