// The daemon's messages, applied to the state.

import { overruledIn } from "../labels.js";
import { client } from "./client.js";
import { addNotice, displayText } from "./notices.js";
import { endPrompt, refuse } from "./prompts.js";
import {
  awaitRecent,
  awaitSessions,
  emptyStory,
  listRecent,
  listSessions,
  markReceiptsUnknown,
  noteDaemonState,
  noteStatus,
} from "./sessions.js";
import { openPrompts, state } from "./state.js";
import { addToStory } from "./story.js";

/** @import { Cancel, Message, Ready, Request } from "./protocol.js" */

/** Where the next `hello` asks the daemon to go on from. @type {{run: string, seq: number} | undefined} */
export let resume;

/** @param {Message} message */
export function applyMessage(message) {
  switch (message.type) {
    case "ready":
      return applyReady(message);
    case "session_list":
      return listSessions(message.sessions);
    case "recent_list":
      return listRecent(message.sessions);
    case "session_facts":
      return void Object.assign(state.sessions.get(message.session) ?? {}, { facts: message });
    case "status":
      return noteStatus(message);
    case "daemon_state":
      return noteDaemonState(message);
    case "permission_request":
      return addPrompt(message);
    case "permission_cancel":
      return applyCancel(message);
    case "permission_result":
      if (!message.ok) refuse(message.id, message.message ?? "The daemon refused this answer.");
      return;
    case "notification":
      return addNotice({ kind: message.origin, id: message.id, text: message.text });
    case "display":
      return displayText(message.text, message.seconds);
  }
  if (!("seq" in message) || !resume) return;
  resume.seq = Math.max(resume.seq, message.seq);
  const session = state.sessions.get(message.session);
  if (session) addToStory(session, message);
}

/** Drops all that the daemon has told us. */
export function clearState() {
  Object.assign(state, { sessions: new Map(), absent: new Map(), prompts: new Map() });
  listRecent([]);
  Object.assign(state, { notices: [], problems: [], paused: false, isCaughtUp: false });
  resume = undefined;
}

/** @param {Ready} ready */
function applyReady({ device, version, run, resumed, prompts, voice = [] }) {
  Object.assign(state, { device, version, voice, push: undefined });
  Object.assign(state, { paused: false, canAlert: false, alertsHere: false, alertsByNtfy: false, problems: [] });
  awaitSessions();
  awaitRecent();
  for (const { request, sent } of openPrompts()) {
    if (!prompts.includes(request.id)) endPrompt(request.id, { outcome: "unknown" });
    else if (sent) refuse(request.id, client.answerLostText);
  }
  if (resume?.run !== run) state.notices = state.notices.filter(({ kind }) => kind !== "photo");
  if (resumed) return;
  resume = { run, seq: 0 };
  for (const session of state.sessions.values()) Object.assign(session, emptyStory());
  markReceiptsUnknown();
}

/** @param {Request} request */
function addPrompt(request) {
  const { id, waitedMs, expiresInMs } = request;
  if (state.prompts.has(id)) return;
  state.prompts.set(id, { request, openedAt: Date.now() - waitedMs, expiresAt: expiresInMs && Date.now() + expiresInMs });
}

/** @param {Cancel} cancel */
function applyCancel({ id, session, outcome, by, stopped }) {
  if (outcome !== "overruled") return endPrompt(id, { outcome, by, stopped });
  const prompt = state.prompts.get(id);
  if (prompt) prompt.ending = { outcome };
  // The card that said "Denied" is gone or about to go, so a notice says that the call ran.
  displayText(overruledIn(session));
}
