// Web Push: this browser's subscription, and its notifications.

import { send } from "../link/connection.js";
import { currentToken } from "../link/pairing.js";
import { shareToken, unshareToken } from "../link/shared-token.js";
import { state } from "../model/state.js";
import { redrawSoon } from "../redraw.js";

export const hasPush = "PushManager" in window && "serviceWorker" in navigator;

const BLOCKED = "Notifications are blocked for this site. Allow them in the browser's settings.";
const UNTRUSTED = "This browser does not trust the page's certificate. Run clv setup --tailscale, or clv push add.";

/** The daemon's public key for Web Push. Empty until this connection has received it. */
let key = "";

if (hasPush) {
  navigator.serviceWorker.onmessage = ({ data }) => {
    location.hash = data.opens;
  };
}

export function askAboutPush() {
  key = "";
  void send({ type: "push_query" });
}

/** @param {import("../model/protocol.js").PushState} news */
export async function notePushState(news) {
  const isFirst = !key;
  key = news.key ?? "";
  state.push = { subscribed: news.subscribed, problem: news.message ?? (isFirst ? "" : (state.push?.problem ?? "")) };
  if (!hasPush || !key) return;
  if (!news.subscribed) return unshareToken().catch(() => {});
  // Report the subscription once for each connection, as the browser may have replaced it.
  const subscription = isFirst && (await (await registration())?.pushManager.getSubscription());
  if (subscription) await report(subscription);
}

/** Call it from a tap, as browsers ask for permission only then. */
export async function turnPushOn() {
  try {
    noteProblem("");
    if ((await Notification.requestPermission()) !== "granted") return noteProblem(BLOCKED);
    await navigator.serviceWorker.register("worker.js", { type: "module" });
    const { pushManager } = await navigator.serviceWorker.ready;
    // Drop an earlier subscription: the daemon no longer has it, so it has expired or uses another key.
    await (await pushManager.getSubscription())?.unsubscribe();
    await report(await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }));
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    noteProblem(name === "SecurityError" ? UNTRUSTED : `This browser cannot subscribe: ${message}`);
  }
}

/** If our message is lost, the daemon learns from the push service that the subscription has ended. */
export async function turnPushOff() {
  if (!hasPush) return;
  void send({ type: "push_unsubscribe" });
  await unshareToken().catch(() => {});
  await (await (await registration())?.pushManager.getSubscription())?.unsubscribe();
}

/** Closes the notifications for that prompt, or else all but a test. @param {string} [prompt] */
export async function closeNotifications(prompt) {
  if (!hasPush || !state.push?.subscribed) return;
  for (const shown of (await (await registration())?.getNotifications()) ?? []) {
    if (prompt ? shown.data.opens === `#prompt=${prompt}` : shown.data.opens) shown.close();
  }
}

function registration() {
  return navigator.serviceWorker.getRegistration().catch(() => undefined);
}

/** @param {PushSubscription} subscription */
async function report(subscription) {
  const { endpoint, keys } = subscription.toJSON();
  const origin = location.protocol === "https:" ? location.origin : undefined;
  if (await send({ type: "push_subscribe", endpoint, keys, origin })) await shareToken(currentToken());
}

/** @param {string} problem */
function noteProblem(problem) {
  if (state.push) state.push.problem = problem;
  redrawSoon();
}
