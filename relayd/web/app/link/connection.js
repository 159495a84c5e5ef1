// Keeps a stream open for as long as this device is paired, and `state.link` true.

import { canTakePhotos, isHandheld } from "../device/camera.js";
import { withRest } from "../later.js";
import { forgetAll, handleMessage } from "../messages.js";
import { isLockedOut, state } from "../model/state.js";
import { resume } from "../model/updates.js";
import { redraw, redrawSoon } from "../redraw.js";
import { dropOldDrafts, settings } from "../storage.js";
import { Contact } from "./contact.js";
import { currentToken, discard, followOtherTabs, keep, offerFromAddress } from "./pairing.js";
import { Stream } from "./stream.js";
import { takeTurn } from "./tabs.js";

/** @import { Message } from "../model/protocol.js" */

const RETRY_MS = [200, 500, 1000, 2000, 4000];
const RETRY_OUT_OF_SIGHT_MS = 15_000;

/** @type {Stream | undefined} */
let stream;
let failures = 0;
let retry = 0;
const contact = new Contact(loseTouch);

export function stayConnected() {
  dropOldDrafts();
  offerFromAddress();
  followOtherTabs(() => lockOut("unpaired", ""));
  addEventListener("hashchange", () => offerFromAddress() && connect());
  for (const sign of ["online", "offline", "focus", "pageshow"]) addEventListener(sign, check);
  document.addEventListener("visibilitychange", check);
  connect();
}

export function connect() {
  if (!isSecureContext)
    return lockOut("refused", "This page must be opened over https, or its token would travel in plain text.");
  takeTurn(dial, () => {
    hangUp();
    if (!isLockedOut()) setLink("other_tab");
  });
}

export function unpair() {
  withRest((it) => it.turnPushOff());
  discard(currentToken());
  lockOut("unpaired", "");
}

/** Whether the daemon took it. @param {object} message */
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

async function dial() {
  hangUp();
  const token = currentToken();
  if (!token) return lockOut(state.link === "revoked" ? "revoked" : "unpaired", state.refusal);
  if (!["reconnecting", "unreachable"].includes(state.link)) setLink("connecting");
  const mine = (stream = new Stream());
  const hello = { type: "hello", protocol: 2, token, resume, features: features() };
  const outage = await mine.run(hello, (message) => contact.note() && receive(message, token));
  if (stream !== mine) return;
  state.outage = outage ?? "";
  // This may be the device that the user is trying to revoke.
  if (outage && resume) hideAll();
  setLink(failures < 2 ? "reconnecting" : "unreachable");
  retry = setTimeout(dial, RETRY_MS[failures++] ?? (document.hidden ? RETRY_OUT_OF_SIGHT_MS : RETRY_MS.at(-1)));
}

function features() {
  const canBuzz = isHandheld() && "vibrate" in navigator && settings.vibration;
  return ["notifications", "display", canBuzz && "haptics", canTakePhotos() && "camera"].filter(Boolean);
}

/** @param {Message} message @param {string} token */
function receive(message, token) {
  if (message.type === "ready") {
    failures = 0;
    Object.assign(state, { outage: "", isOutOfTouch: false });
    keep(token);
    setLink("live");
    withRest((it) => it.lookForBetterAddress());
  }
  if (message.type !== "error") return handleMessage(message);
  if (message.code === "bad_message") return stream?.close();
  if (message.code === "tls_required") return lockOut("refused", message.message);
  if (discard(token)) {
    hideAll();
    // Only then, as the daemon may close its port on this.
    withRest(() => fetch("wiped", { method: "POST", headers: { authorization: `Bearer ${token}` } }).catch(() => {}));
  }
  if (currentToken()) void dial();
  else
    lockOut(
      message.code === "bad_token" ? "revoked" : "refused",
      "That link is for another app. Pair with `--app web`.",
    );
}

/** @param {"unpaired" | "revoked" | "refused"} link @param {string} refusal */
function lockOut(link, refusal) {
  hangUp();
  Object.assign(state, { link, refusal, device: "", outage: "", isOutOfTouch: false });
  hideAll();
}

/** Drafts stay in storage, and all else comes back with the connection. */
function loseTouch() {
  state.isOutOfTouch = true;
  dropOldDrafts();
  hideAll();
  // A stream that seems open would go on from what we no longer have.
  if (state.link !== "other_tab") void dial();
}

function hideAll() {
  // Or the words in the box that has the focus would be kept on screen, as those of a session that has ended.
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  contact.forget();
  forgetAll();
  // At once: a page that is out of sight gets no frame, but the phone's list of apps shows it.
  redraw();
}

function hangUp() {
  clearTimeout(retry);
  stream?.close();
  stream = undefined;
}

/** @param {import("../model/state.js").Link} link */
function setLink(link) {
  state.link = link;
  redrawSoon();
}
