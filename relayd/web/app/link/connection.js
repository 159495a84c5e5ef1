// Keeps a stream open for as long as this device is paired, and keeps `state.link` up to date.

import { canTakePhotos, isHandheld } from "../device/camera.js";
import { withDeferred } from "../lazy-load.js";
import { forgetAll, handleMessage } from "../messages.js";
import { isLockedOut, setLink, state } from "../model/state.js";
import { resume } from "../model/updates.js";
import { redraw } from "../redraw.js";
import { dropOldDrafts, settings } from "../storage.js";
import { ContactTimeout } from "./contact-timeout.js";
import { currentToken, discard, followOtherTabs, keep, offerFromAddress } from "./pairing.js";
import { Stream } from "./stream.js";
import { claimStream } from "./tabs.js";

/** @import { Message } from "../model/protocol.js" */

const RETRY_MS = [200, 500, 1000, 2000, 4000];
const RETRY_OUT_OF_SIGHT_MS = 15_000;

/** @type {Stream | undefined} */
let stream;
let failures = 0;
let retry = 0;
const contact = new ContactTimeout(onContactLost);

export function stayConnected() {
  dropOldDrafts();
  offerFromAddress();
  followOtherTabs(() => lockOut("unpaired", ""));
  addEventListener("hashchange", () => {
    if (offerFromAddress()) connect();
  });
  for (const type of ["online", "offline", "focus", "pageshow"]) addEventListener(type, check);
  document.addEventListener("visibilitychange", check);
  connect();
}

export function connect() {
  if (!isSecureContext)
    return lockOut("refused", "This page must be opened over https, or its token would travel in plain text.");
  claimStream(openStream, () => {
    closeStream();
    if (!isLockedOut()) setLink("other_tab");
  });
}

export function unpair() {
  withDeferred((it) => it.turnPushOff());
  discard(currentToken());
  lockOut("unpaired", "");
}

/** Whether the daemon took the message. @param {object} message */
export async function send(message) {
  if (!stream || state.link !== "live") return false;
  stream.probe();
  return stream.send(message);
}

/** After a locked screen or a change of network, the stream may be dead without knowing it. */
function check() {
  if (document.hidden || state.link === "connecting" || (isLockedOut() && !currentToken())) return;
  if (state.link === "live") stream?.probe();
  else connect();
}

async function openStream() {
  closeStream();
  const token = currentToken();
  if (!token) return lockOut(state.link === "revoked" ? "revoked" : "unpaired", state.refusal);
  if (!["reconnecting", "unreachable"].includes(state.link)) setLink("connecting");
  const mine = (stream = new Stream());
  const hello = { type: "hello", protocol: 2, token, resume, features: features() };
  const outage = await mine.run(hello, (message) => {
    if (contact.note()) receive(message, token);
  });
  if (stream !== mine) return;
  state.outage = outage ?? "";
  // Hide the sessions in a lock-out, as this may be the device that the user is trying to revoke.
  if (outage && resume) hideAll();
  setLink(failures < 2 ? "reconnecting" : "unreachable");
  retry = setTimeout(openStream, RETRY_MS[failures++] ?? (document.hidden ? RETRY_OUT_OF_SIGHT_MS : RETRY_MS.at(-1)));
}

function features() {
  const canBuzz = isHandheld() && "vibrate" in navigator && settings.vibration;
  return ["notifications", "display", canBuzz && "haptics", canTakePhotos() && "camera"].filter(Boolean);
}

/** @param {Message} message @param {string} token */
function receive(message, token) {
  if (message.type === "ready") {
    failures = 0;
    Object.assign(state, { outage: "", isContactLost: false });
    keep(token);
    setLink("live");
    withDeferred((it) => it.lookForBetterAddress());
  }
  if (message.type !== "error") return handleMessage(message);
  if (message.code === "bad_message") return stream?.close();
  if (message.code === "tls_required") return lockOut("refused", message.message);
  if (discard(token)) {
    hideAll();
    // Report the wipe only once the whole app has loaded, as the daemon may then close its port.
    withDeferred(() => fetch("wiped", { method: "POST", headers: { authorization: `Bearer ${token}` } }).catch(() => {}));
  }
  if (currentToken()) return void openStream();
  lockOut(message.code === "bad_token" ? "revoked" : "refused", "That link is for another app. Pair with `--app web`.");
}

/** @param {"unpaired" | "revoked" | "refused"} link @param {string} refusal */
function lockOut(link, refusal) {
  closeStream();
  Object.assign(state, { link, refusal, device: "", outage: "", isContactLost: false });
  hideAll();
}

/** Hides the sessions until the connection is back. Drafts stay in storage. */
function onContactLost() {
  state.isContactLost = true;
  dropOldDrafts();
  hideAll();
  // Reconnect even if the stream seems open, so that the daemon sends the sessions again.
  if (state.link !== "other_tab") void openStream();
}

function hideAll() {
  // Take the focus from a text box, or its words would stay on screen as the unsent words of an ended session.
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  contact.forget();
  forgetAll();
  // Redraw at once: a hidden page gets no animation frame, but the phone's list of apps still shows it.
  redraw();
}

function closeStream() {
  clearTimeout(retry);
  stream?.close();
  stream = undefined;
}
