// Loads a session's earlier messages.

import { ask } from "../link/requests.js";
import { entriesOf } from "../model/story.js";
import { redraw } from "../redraw.js";

/** @import { History } from "../model/protocol.js" */

/** @param {import("../model/state.js").Session} session */
export async function loadEarlier(session) {
  const { earlier, story, ended } = session;
  if (!earlier || earlier.isLoading) return;
  Object.assign(earlier, { isLoading: true, problem: undefined });
  /** @type {Awaited<ReturnType<typeof ask<History>>>} */
  const reply = await ask({ type: "get_history", session: session.info.id, before: earlier.before });
  earlier.isLoading = false;
  if (session.earlier !== earlier) return;
  if (reply.ok) {
    // Of a session that has ended, the first reply has the last messages, and not those before ours.
    if (ended && !earlier.before) story.length = 0;
    // Calls that run side by side reach the live story in another order, so it may have some of these.
    const known = new Set(story.map(({ id }) => id));
    story.unshift(...entriesOf(reply.events).filter(({ id }) => id === undefined || !known.has(id)));
    Object.assign(session, { earlier: reply.before ? { before: reply.before } : undefined, hasHistory: true });
  } else {
    earlier.problem = reply.message;
    if (story.length === 0 && ended?.lastAnswer) story.push({ kind: "text", text: ended.lastAnswer });
  }
  redraw();
}
