// What the G2 app adds to the model that it shares with the web app.

import { timeLeft } from "../app/labels.js";
import { client } from "../app/model/client.js";
import { isAwaitingReceipt, markReceiptUnknown } from "../app/model/sessions.js";
import { openPrompts, state } from "../app/model/state.js";
import { applyMessage } from "../app/model/updates.js";
import { transmit } from "./link.js";

const LINGER_MS = { expected: 900, surprising: 2500 };

let [lastId, nextSecond] = [0, 0];

client.send = transmit;
client.answerLostText = "Your answer did not arrive";
client.lingerMs = ({ ending }) => (ending?.by === state.device ? LINGER_MS.expected : LINGER_MS.surprising);

/** @param {import("../app/model/protocol.js").Message} message */
export function handleMessage(message) {
  if (message.type === "user_message") {
    // Once the user has said more, the receipt of the last follow-up is old news.
    const session = state.sessions.get(message.session);
    if (session && !isAwaitingReceipt(session)) session.followUp = undefined;
  }
  applyMessage(message);
  if (message.type === "permission_request") countDown();
  if (message.type !== "ready") return;
  for (const it of state.sessions.values()) if (it.followUp?.status === "sending") markReceiptUnknown(it);
}

/** @param {import("../app/model/state.js").Session} session @param {string} text */
export function sendFollowUp(session, text) {
  const id = `${Date.now()}-${++lastId}`;
  session.followUp = { id, text, status: "sending", message: "Sending…" };
  transmit({ type: "send_prompt", session: session.info.id, id, text });
}

/** Redraws each second, for as long as some prompt has a deadline. */
function countDown() {
  clearTimeout(nextSecond);
  if (!openPrompts().some(timeLeft)) return;
  nextSecond = setTimeout(() => {
    client.redraw();
    countDown();
  }, 1000);
}
