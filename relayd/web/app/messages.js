// What the web app does on each of the daemon's messages, beyond the model that it shares with the G2 app.

import { alertUser, announce, buzz, chimeAndBuzz, showCount } from "./device/attention.js";
import { receivePhotoRequest } from "./device/camera.js";
import { followSentText, stopFollowingSentTexts } from "./follow-ups.js";
import { voice, withDeferred } from "./lazy-load.js";
import { reconnect, send } from "./link/connection.js";
import { dropRequests, takeReply } from "./link/requests.js";
import { client } from "./model/client.js";
import { titleOfNotice } from "./model/notices.js";
import { openPrompts, state } from "./model/state.js";
import { applyMessage, clearState } from "./model/updates.js";
import { redrawSoon } from "./redraw.js";
import { dropDrafts, settings } from "./storage.js";

const LINGER_MS = { expected: 900, surprising: 2500, inDoubt: 8000 };

/** The prompts that `ready` has listed, and that have not arrived yet. @type {Set<string>} */
let announced = new Set();
let hasSessions = false;
let connections = 0;

client.send = send;
client.loadsHistory = true;
client.reconnect = reconnect;
client.redraw = redrawSoon;
client.answerLostText = "Your answer did not arrive. Give it again.";
client.lingerMs = ({ ending, sent }) => {
  const isOurs = ending?.by === state.device || (ending?.outcome === "terminal" && sent?.decision === "pass");
  if (isOurs) return LINGER_MS.expected;
  return sent ? LINGER_MS.inDoubt : LINGER_MS.surprising;
};
client.onPromptEnded = ({ request }) => {
  dropDrafts(request.id);
  showCount(openPrompts().length);
};
client.onNotice = (notice) => {
  announce(`${titleOfNotice(notice)}: ${notice.text}`);
  chimeAndBuzz();
  redrawSoon();
};

/** @param {import("./model/protocol.js").Message} message */
export function handleMessage(message) {
  voice?.follow(message);
  const isNewPrompt = message.type === "permission_request" && !state.prompts.has(message.id);
  applyMessage(message);
  switch (message.type) {
    case "ready":
      connections += 1;
      dropRequests();
      announced = new Set(message.prompts);
      if (!message.resumed) stopFollowingSentTexts();
      withDeferred((it) => it.askAboutPush());
      withDeferred((it) => it.reportView());
      break;
    case "session_list":
      hasSessions = true;
      break;
    case "daemon_state":
      if (message.paused) stopFollowingSentTexts();
      break;
    case "reply":
      takeReply(message);
      break;
    case "push_state":
      withDeferred((it) => it.notePushState(message));
      break;
    case "permission_request": {
      const wasWaitingAtLaunch = announced.delete(message.id) && connections === 1;
      showCount(openPrompts().length);
      if (isNewPrompt && !wasWaitingAtLaunch) alertUser(message);
      break;
    }
    case "permission_cancel":
      announced.delete(message.id);
      withDeferred((it) => it.closeNotifications(message.id));
      break;
    case "capture_photo":
      receivePhotoRequest(message);
      break;
    case "haptic":
      if (settings.vibration) buzz(message.pattern);
      break;
    default:
      if ("seq" in message) followSentText(message);
  }
  state.isCaughtUp = hasSessions && announced.size === 0;
  redrawSoon();
}

export function forgetAll() {
  clearState();
  hasSessions = false;
  showCount(0);
  voice?.stop();
}
