// What scripts and the agent have for the user: messages, reminders, and requests for a photo.

import { client } from "./client.js";
import { state } from "./state.js";

/** @import { Notice } from "./state.js" */

const NOTICE_TITLES = { message: "Message", reminder: "Reminder", display: "Message", photo: "Claude asks for a photo" };

/** The ids of dismissed messages, which the daemon sends again if it missed our `ack`. @type {Set<string>} */
const dismissed = new Set();

/** @param {Notice} notice */
export function titleOfNotice({ kind }) {
  return NOTICE_TITLES[kind];
}

/** A notice that lasts only a moment goes before the others. @param {Notice} notice @param {number} [seconds] */
export function addNotice(notice, seconds) {
  if (dismissed.has(notice.id)) return client.send({ type: "ack", id: notice.id });
  if (state.notices.some(({ id }) => id === notice.id)) return;
  const rank = (/** @type {Notice} */ { kind }) => ["display", "photo"].indexOf(kind);
  state.notices = [...state.notices, notice].sort((a, b) => rank(b) - rank(a));
  client.onNotice?.(notice);
  if (!seconds) return;
  setTimeout(() => {
    removeNotice(notice);
    client.redraw();
  }, seconds * 1000);
}

/** Replaces any earlier text of this kind. @param {string} text @param {number} [seconds] */
export function displayText(text, seconds) {
  state.notices = state.notices.filter(({ kind }) => kind !== "display");
  addNotice({ kind: "display", id: "display", text }, seconds);
}

/** A message stays in the daemon's outbox until it is dismissed, so a reload loses none. @param {Notice} notice */
export function dismiss(notice) {
  const { kind, id } = notice;
  if (kind === "photo") client.send({ type: "photo_error", request: id });
  else if (kind !== "display") {
    dismissed.add(id);
    client.send({ type: "ack", id });
  }
  removeNotice(notice);
}

/** @param {Notice} notice */
export function removeNotice(notice) {
  state.notices = state.notices.filter((it) => it !== notice);
}
