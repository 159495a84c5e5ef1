// The daemon's messages, applied to the state.

import { overruledIn } from "../cards/words.js";
import { alertUser, buzz, showCount } from "../device/attention.js";
import { voice, withRest } from "../later.js";
import { redrawSoon } from "../redraw.js";
import { dropDrafts, settings } from "../storage.js";
import { receiveNotice } from "./notices.js";
import { followSentText, handBackFromEndedSessions, stopFollowingSentTexts } from "./sent.js";
import { awaitSessions, doubtReceipts, listSessions, noteDaemonState, noteStatus } from "./sessions.js";
import { newPrompt, openPrompts, state } from "./state.js";
import { tell } from "./story.js";

/** @import { Cancel, Message, Ready, Request } from "./protocol.js" */
/** @import { Prompt } from "./state.js" */

/** How long an ended prompt stays to say how it ended. */
const LINGER_MS = { expected: 900, surprising: 2500, inDoubt: 8000 };

/** @type {{run: string, seq: number} | undefined} */
export let resume;
/** @type {Set<string>} */
let announced = new Set();
let hasSessions = false;
let connections = 0;

/** @param {Message} message */
export function apply(message) {
  voice?.follow(message);
  switch (message.type) {
    case "ready":
      begin(message);
      withRest((it) => it.askAboutPush());
      withRest((it) => it.reportView());
      break;
    case "session_list":
      listSessions(message.sessions);
      handBackFromEndedSessions();
      hasSessions = true;
      break;
    case "status":
      noteStatus(message);
      break;
    case "daemon_state":
      noteDaemonState(message, redrawSoon);
      if (message.paused) stopFollowingSentTexts();
      break;
    case "push_state":
      withRest((it) => it.notePushState(message));
      break;
    case "permission_request":
      open(message);
      break;
    case "permission_cancel":
      if (message.outcome === "overruled") overrule(message);
      else end(message.id, { outcome: message.outcome, by: message.by });
      withRest((it) => it.closeNotifications(message.id));
      break;
    case "permission_result":
      if (!message.ok) refuse(message.id, message.message ?? "The daemon refused this answer.");
      break;
    case "notification":
    case "display":
    case "capture_photo":
      receiveNotice(message);
      break;
    case "haptic":
      if (settings.vibration) buzz(message.pattern);
      break;
    default:
      if ("seq" in message && resume) {
        resume.seq = Math.max(resume.seq, message.seq);
        const session = state.sessions.get(message.session);
        if (session) tell(session, message);
        followSentText(message);
      }
  }
  state.isCaughtUp = hasSessions && announced.size === 0;
  redrawSoon();
}

/** @param {Ready} ready */
function begin({ device, version, run, resumed, prompts, voice = [] }) {
  Object.assign(state, { device, version, voice, paused: false, canAlert: false, problems: [], push: undefined });
  awaitSessions(redrawSoon);
  connections += 1;
  announced = new Set(prompts);
  for (const { request, sent } of openPrompts()) {
    if (!announced.has(request.id)) end(request.id, { outcome: "unknown" });
    else if (sent) refuse(request.id, "Your answer did not arrive. Give it again.");
  }
  if (resume?.run !== run) state.notices = state.notices.filter(({ kind }) => kind !== "photo");
  if (resumed) return;
  resume = { run, seq: 0 };
  for (const session of state.sessions.values()) Object.assign(session, { story: [], todos: [] });
  doubtReceipts();
  stopFollowingSentTexts();
}

/** @param {Request} request */
function open(request) {
  const wasWaitingAtLaunch = announced.delete(request.id) && connections === 1;
  if (state.prompts.has(request.id)) return;
  state.prompts.set(request.id, newPrompt(request));
  showCount(openPrompts().length);
  if (!wasWaitingAtLaunch) alertUser(request);
}

/** @param {string} id @param {NonNullable<Prompt["ending"]>} ending */
function end(id, ending) {
  announced.delete(id);
  const prompt = state.prompts.get(id);
  if (!prompt || prompt.ending) return;
  prompt.ending = ending;
  dropDrafts(id);
  showCount(openPrompts().length);
  const isOurs = ending.by === state.device || (ending.outcome === "terminal" && prompt.sent?.decision === "pass");
  const linger = isOurs ? LINGER_MS.expected : prompt.sent ? LINGER_MS.inDoubt : LINGER_MS.surprising;
  setTimeout(() => {
    state.prompts.delete(id);
    redrawSoon();
  }, linger);
}

/** The card that said "Denied" is gone or about to go, so a notice says it too. @param {Cancel} cancel */
function overrule({ id, session, outcome }) {
  Object.assign(state.prompts.get(id) ?? {}, { ending: { outcome } });
  receiveNotice({ type: "display", text: overruledIn(session) });
}

/** @param {string} id @param {string} problem */
export function refuse(id, problem) {
  const prompt = state.prompts.get(id);
  if (prompt && !prompt.ending) Object.assign(prompt, { sent: undefined, problem });
  redrawSoon();
}

export function forgetAll() {
  Object.assign(state, { sessions: new Map(), prompts: new Map(), notices: [], isCaughtUp: false, paused: false });
  Object.assign(state, { absent: new Map(), problems: [] });
  stopFollowingSentTexts();
  resume = undefined;
  hasSessions = false;
  showCount(0);
  voice?.stop();
}
