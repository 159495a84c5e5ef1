// Which turns have ended since the user last looked at their session in this browser.

import { saveSharedRecord, sharedRecord } from "./storage.js";

/** @import { SessionInfo } from "./model/protocol.js" */

const MOST_REMEMBERED = 200;

/** @param {SessionInfo} info */
export function isUnread({ id, lastTurn }) {
  return lastTurn !== undefined && lastTurn.outcome !== "stopped" && sharedRecord("read")[id] !== lastTurn.endedAt;
}

/** @param {SessionInfo} info */
export function markRead(info) {
  if (!isUnread(info)) return;
  const others = Object.entries(sharedRecord("read")).filter(([id]) => id !== info.id);
  saveSharedRecord("read", { ...Object.fromEntries(others.slice(-MOST_REMEMBERED)), [info.id]: info.lastTurn?.endedAt });
}

/** Lower for a session that needs the user more. @param {SessionInfo} info */
export function rankOf(info) {
  if (isUnread(info)) return info.lastTurn?.outcome === "failed" ? 2 : 3;
  return { waiting: 0, needs_terminal: 1, working: 4, idle: 5 }[info.state];
}

/**
 * Those that need the user first, and among equals the latest to have ended a turn.
 * @template {{info: SessionInfo}} Item
 * @param {Iterable<Item>} sessions
 * @param {(session: Item) => number} [rank]
 */
export function byNeed(sessions, rank = (session) => rankOf(session.info)) {
  const endOf = (/** @type {Item} */ session) => session.info.lastTurn?.endedAt ?? 0;
  return [...sessions].sort((one, other) => rank(one) - rank(other) || endOf(other) - endOf(one));
}
