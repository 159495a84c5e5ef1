// The list of sessions, and the daemon's own condition. A session keeps its id through a pause and a restart, so one
// that leaves the list may come back.

import { client } from "./client.js";
import { readableSession, state } from "./state.js";

/** @import { DaemonState, RecentSession, SessionInfo, Status } from "./protocol.js" */
/** @import { Session } from "./state.js" */

/** How long the daemon gets to find its sessions again. It does not say when it has found them all. */
const TIME_TO_RETURN_MS = 5000;

let returnTimer = 0;
/** The next list is the first after a restart or pause, so a session that it lacks may yet be found. */
let isFirstList = false;

/** The recent sessions of the last connection, which the next will most likely list again. */
let recentBefore = new Map();

export function emptyStory() {
  return { story: [], todos: [], earlier: undefined, hasHistory: false, facts: undefined };
}

/** A session that has just ended keeps its story. @param {RecentSession[]} list */
export function listRecent(list) {
  const known = new Map([...recentBefore, ...state.recent, ...state.sessions]);
  [state.recent, recentBefore] = [new Map(), new Map()];
  for (const ended of list) {
    const { id, title, project } = ended;
    const session = known.get(id) ?? { ...emptyStory(), earlier: {} };
    state.recent.set(id, Object.assign(session, { ended, info: { id, title, project, canSend: false, state: "idle" } }));
  }
}

/** Call it on connecting, as an empty list is not sent. */
export function awaitRecent() {
  [state.recent, recentBefore] = [new Map(), state.recent];
}

/** Why a session is not on the list. */
export function absenceInWords() {
  if (state.paused) return "Paused";
  return returnTimer !== 0 || !state.isCaughtUp ? "Looking for this session…" : "This session has ended";
}

/** @param {string} id */
export function isGoneForGood(id) {
  const isSettled = state.link === "live" && state.isCaughtUp && !state.paused && returnTimer === 0;
  return isSettled && !readableSession(id);
}

/** Call it on connecting, and when a pause ends. */
export function awaitSessions() {
  isFirstList = true;
  clearTimeout(returnTimer);
  returnTimer = setTimeout(() => {
    [returnTimer, isFirstList] = [0, false];
    if (!state.paused) state.absent.clear();
    client.redraw();
  }, TIME_TO_RETURN_MS);
}

/** @param {SessionInfo[]} list */
export function listSessions(list) {
  const known = new Map([...state.absent, ...state.sessions]);
  state.sessions = new Map();
  for (const info of list) {
    state.sessions.set(info.id, Object.assign(known.get(info.id) ?? emptyStory(), { info, ended: undefined }));
    known.delete(info.id);
  }
  for (const [id, session] of known) {
    const mayReturn = !state.recent.has(id) && (state.paused || isFirstList || state.absent.has(id));
    if (mayReturn) Object.assign(session, emptyStory());
    else known.delete(id);
  }
  [state.absent, isFirstList] = [known, false];
}

/** @param {Status} status */
export function noteStatus({ session, state: activity, notice, background, lastTurn }) {
  const info = state.sessions.get(session)?.info;
  if (info) Object.assign(info, { state: activity, notice, background, lastTurn });
}

/** @param {DaemonState} message */
export function noteDaemonState({ paused, canAlert, alertsHere = false, alertsByNtfy = false, problems = [] }) {
  if (state.paused && !paused) awaitSessions();
  if (paused) markReceiptsUnknown();
  Object.assign(state, { paused, canAlert, alertsHere, alertsByNtfy, problems: problems.map((it) => it.message) });
}

/** Whether the session's last follow-up may get another receipt. @param {Session} session */
export function isAwaitingReceipt({ followUp }) {
  return followUp !== undefined && !["taken", "dropped", "failed"].includes(followUp.status);
}

/** Call it when the daemon no longer tracks the follow-ups that are on their way. */
export function markReceiptsUnknown() {
  for (const session of state.sessions.values()) if (isAwaitingReceipt(session)) markReceiptUnknown(session);
}

/** @param {Session} session */
export function markReceiptUnknown(session) {
  const message = "It is not known whether your last message arrived.";
  if (session.followUp) session.followUp = { ...session.followUp, status: "unknown", message };
}
