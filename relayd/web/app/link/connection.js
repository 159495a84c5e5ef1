// Keeps a stream open for as long as this device is paired, and keeps `state.link` up to date.

import { canTakePhotos, isHandheld } from "../device/camera.js";
import { withDeferred } from "../lazy-load.js";
import { forgetAll, handleMessage } from "../messages.js";
import { displayText } from "../model/notices.js";
import { isLockedOut, setLink, state } from "../model/state.js";
import { resume } from "../model/updates.js";
import { redraw } from "../redraw.js";
import { dropOldDrafts, settings } from "../storage.js";
import { ContactTimeout } from "./contact-timeout.js";
import { currentToken, discard, findToken, followOtherTabs, keep, offerFromAddress } from "./pairing.js";
import { Stream } from "./stream.js";
import { claimStream } from "./tabs.js";

/** @import { Message, MessageOf } from "../model/protocol.js" */
/** @import { Link } from "../model/state.js" */

const RETRY_MS = [200, 500, 1000, 2000, 4000];
const RETRY_OUT_OF_SIGHT_MS = 15_000;
const UNKNOWN_LINK = "This computer does not know it. It may be mistyped, cut short, or from another computer.";
const UNKNOWN_DEVICE = "The computer at this address does not know this device. It may be another one, or reinstalled.";
const OTHER_APP = "It was made for another kind of app, and not for a browser.";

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

export function reconnect() {
  if (!stream?.isBusy) stream?.close();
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
  const mine = (stream = new Stream());
  const token = await findToken();
  if (stream !== mine) return;
  if (token === undefined) return tryAgainSoon();
  if (!token) return lockOut(isLockedOut() ? state.link : "unpaired", state.refusal);
  if (!["reconnecting", "unreachable"].includes(state.link)) setLink("connecting");
  const hello = { type: "hello", protocol: 2, token, resume, features: features() };
  const outage = await mine.run(hello, (message) => {
    if (contact.note()) receive(message, token);
  });
  if (stream !== mine) return;
  state.outage = outage ?? "";
  // Hide the sessions in a lock-out, as this may be the device that the user is trying to revoke.
  if (outage && resume) hideAll();
  tryAgainSoon();
}

function tryAgainSoon() {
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
  void giveUp(token, message);
}

/** Drops a token that the daemon has refused, and goes on with this browser's own if that is another. */
async function giveUp(/** @type {string} */ token, /** @type {MessageOf<"error">} */ { code, revoked }) {
  closeStream();
  const wasOwn = discard(token);
  if (wasOwn) {
    hideAll();
    // Report the wipe only once the whole app has loaded, as the daemon may then close its port.
    withDeferred(() => fetch("wiped", { method: "POST", headers: { authorization: `Bearer ${token}` } }).catch(() => {}));
  }
  if (await findToken()) {
    if (!wasOwn) displayText("That link does not work here, so this device keeps the pairing that it had.");
    return openStream();
  }
  if (revoked) lockOut("revoked", "");
  else if (code !== "bad_token") lockOut("refused", OTHER_APP);
  else lockOut(wasOwn ? "unpaired" : "refused", wasOwn ? UNKNOWN_DEVICE : UNKNOWN_LINK);
}

/** @param {Link} link One of those in which the device is locked out. @param {string} refusal */
function lockOut(link, refusal) {
  closeStream();
  state.formerName = state.device || state.formerName;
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
