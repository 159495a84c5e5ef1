// What scripts and the agent have for the user: messages, reminders, and requests for a photo.

import { announce, ring } from "../device/attention.js";
import { canTakePhotos, upload } from "../device/camera.js";
import { send } from "../link/connection.js";
import { redraw, redrawSoon } from "../redraw.js";
import { state } from "./state.js";

/** @import { Reach } from "./protocol.js" */
/** @import { Notice } from "./state.js" */

const NOTICE_TITLES = { message: "Message", reminder: "Reminder", display: "Message", photo: "Claude asks for a photo" };

/** Dismissed, but the daemon may not have heard. @type {Set<string>} */
const dismissed = new Set();

/** @param {Notice} notice */
export function titleOfNotice({ kind }) {
  return NOTICE_TITLES[kind];
}

/** @param {Reach} message */
export function receiveNotice(message) {
  if (message.type === "notification") {
    if (dismissed.has(message.id)) void send({ type: "ack", id: message.id });
    else add({ kind: message.origin, id: message.id, text: message.text });
  } else if (message.type === "display") {
    state.notices = state.notices.filter(({ kind }) => kind !== "display");
    add({ kind: "display", id: crypto.randomUUID(), text: message.text }, message.seconds);
  } else if (canTakePhotos()) {
    add({ kind: "photo", id: message.request, text: "Only a photo that you take now is sent." }, message.seconds);
  } else {
    void send({ type: "photo_error", request: message.request, message: "This device cannot take photos now." });
  }
}

/** A message stays in the outbox until this, so that neither a reload nor a pocket loses it. @param {Notice} notice */
export function dismiss(notice) {
  const { kind, id } = notice;
  if (kind === "photo") void send({ type: "photo_error", request: id });
  else if (kind !== "display") {
    dismissed.add(id);
    void send({ type: "ack", id });
  }
  remove(notice);
  redraw();
}

/** @param {Notice} notice @param {File} file */
export async function sendPhoto(notice, file) {
  if (!state.notices.includes(notice)) return add({ kind: "display", id: notice.id, text: "That photo came too late, and was not sent." });
  notice.text = "Sending…";
  redraw();
  if (await upload(notice.id, file)) remove(notice);
  else notice.text = "The photo could not be sent. Try again.";
  redraw();
}

/** What lasts only a moment goes first. @param {Notice} notice @param {number} [seconds] */
function add(notice, seconds) {
  if (state.notices.some(({ id }) => id === notice.id)) return;
  const rank = (/** @type {Notice} */ { kind }) => ["display", "photo"].indexOf(kind);
  state.notices = [...state.notices, notice].sort((a, b) => rank(b) - rank(a));
  if (seconds) setTimeout(() => remove(notice), seconds * 1000);
  announce(`${titleOfNotice(notice)}: ${notice.text}`);
  ring();
  redrawSoon();
}

/** @param {Notice} notice */
function remove(notice) {
  state.notices = state.notices.filter((it) => it !== notice);
  redrawSoon();
}
