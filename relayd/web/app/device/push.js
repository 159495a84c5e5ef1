// Web Push: this browser's subscription, and its notifications.

import { send } from "../link/connection.js";
import { currentToken } from "../link/pairing.js";
import { shareToken, sharedToken, unshareToken } from "../link/shared-token.js";
import { state } from "../model/state.js";
import { redrawSoon } from "../redraw.js";

export const hasPush = "PushManager" in window && "serviceWorker" in navigator;

const NOT_ALLOWED = "The browser was not allowed to show notifications.";
const UNTRUSTED = "This browser does not trust the page's certificate. Run clv setup --tailscale, or clv push add.";

/** The daemon's public key for Web Push. Empty until this connection has received it. */
let key = "";

if (hasPush) {
  navigator.serviceWorker.onmessage = ({ data }) => {
    location.hash = data.opens;
  };
  // Safari reports no change of a permission, but the user leaves the page to make one.
  document.addEventListener("visibilitychange", checkPermission);
  navigator.permissions?.query({ name: "notifications" }).then(
    (permission) => (permission.onchange = checkPermission),
    () => {},
  );
}

export function isPushBlocked() {
  return hasPush && Notification.permission === "denied";
}

/** Without the permission nothing rings here, and the daemon must not count on it. */
async function checkPermission() {
  redrawSoon();
  if (!state.push?.subscribed || Notification.permission === "granted") return;
  // Another browser may have been paired with the same link, and own the subscription.
  if (await sharedToken().catch(() => "")) await turnPushOff();
}

export function askAboutPush() {
  key = "";
  void send({ type: "push_query" });
}

/** @param {import("../model/protocol.js").PushState} news */
export async function notePushState(news) {
  const isFirst = !key;
  key = news.key ?? "";
  const problem = news.message ?? (isFirst ? "" : (state.push?.problem ?? ""));
  state.push = { subscribed: news.subscribed, selfSigned: Boolean(news.selfSigned), problem };
  if (!hasPush || !key) return;
  if (!news.subscribed) return unshareToken().catch(() => {});
  if (Notification.permission !== "granted") return checkPermission();
  // Report the subscription once for each connection, as the browser may have replaced it.
  const subscription = isFirst && (await (await registration())?.pushManager.getSubscription());
  if (subscription) await report(subscription);
}

/** Call it from a tap, as browsers ask for permission only then. */
export async function turnPushOn() {
  try {
    noteProblem("");
    if ((await Notification.requestPermission()) !== "granted") return noteProblem(NOT_ALLOWED);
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
