// The requests that get one reply each.

import { send } from "./connection.js";

/** @import { MessageOf } from "../model/protocol.js" */

const TIME_TO_ANSWER_MS = 30_000;
const CONNECTION_LOST = "The connection dropped before your computer answered.";

/** What settles each request that is under way, by its id. @type {Map<string, (reply: any) => void>} */
const awaited = new Map();

/**
 * Never rejects: a failure is a reply with its cause in `message`.
 * @template Body
 * @param {object} request
 * @returns {Promise<({ok: true} & Body) | {ok: false, message: string}>}
 */
export async function ask(request) {
  const id = crypto.randomUUID();
  const reply = new Promise((settle) => awaited.set(id, settle));
  const fail = (/** @type {string} */ message) => awaited.get(id)?.({ ok: false, message });
  const timer = setTimeout(fail, TIME_TO_ANSWER_MS, "Your computer did not answer in time.");
  void send({ ...request, id }).then((isSent) => isSent || fail("Not connected to your computer."));
  return reply.finally(() => {
    clearTimeout(timer);
    awaited.delete(id);
  });
}

/** @param {MessageOf<"reply">} reply */
export function takeReply(reply) {
  awaited.get(reply.id)?.(reply);
}

/** A reply comes only on the connection that asked. */
export function dropRequests() {
  for (const settle of awaited.values()) settle({ ok: false, message: CONNECTION_LOST });
}
