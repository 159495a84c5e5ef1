// The service worker: shows a pushed notification, and acts on a tap. It caches no page.

import { sharedToken, wipeAlerts } from "./app/link/shared-token.js";
import { Stream } from "./app/link/stream.js";

/**
 * @typedef {object} Pushed
 * @property {string} tag
 * @property {string} title
 * @property {string} body
 * @property {string} opens A fragment of the app's address.
 * @property {{session: string, id: string} | null} answers The prompt, if `body` is all of it.
 */

const TIME_TO_ANSWER_MS = 15_000;
/** A notification may appear, or replace another, under a finger that is already on its way. */
const TIME_TO_READ_MS = 1000;
const REVOKED = "Not answered. This device was revoked.";
const ACTIONS = [
  { action: "allow", title: "Allow" },
  { action: "deny", title: "Deny" },
];

// TypeScript cannot check a worker and a page in one project.
const worker = /** @type {any} */ (self);

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("push", (/** @type {any} */ event) => event.waitUntil(show(event.data.json())));
worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  event.waitUntil(act(event.notification.data, event.action));
});

/** @param {Pushed} pushed */
async function show(pushed) {
  const { title, body, tag, answers } = pushed;
  // On an iPhone a tag replaces nothing. A push must show something, whatever else fails.
  const older = await worker.registration.getNotifications().catch(() => []);
  for (const notification of older) if (notification.tag === tag) notification.close();
  const data = { ...pushed, shownAt: Date.now() };
  const options = { body, tag, data, renotify: true, icon: "icons/icon.png", actions: answers ? ACTIONS : [] };
  return worker.registration.showNotification(title, options);
}

/** @param {Pushed & {shownAt: number}} pushed @param {string} action */
async function act(pushed, action) {
  const isMeant = ACTIONS.some((it) => it.action === action) && Date.now() - pushed.shownAt >= TIME_TO_READ_MS;
  if (!pushed.answers || !isMeant) return openApp(pushed.opens);
  const problem = await answer(pushed.answers, action);
  if (problem === REVOKED) await wipeAlerts(worker.registration);
  const about = problem === REVOKED ? { body: "", opens: "" } : pushed;
  // The problem gets a tag of its own, so that it does not replace a newer prompt's notification.
  if (problem) await show({ ...about, tag: "clv-problem", title: problem, answers: null });
}

/**
 * Connects as the page does, for one answer. Gives what went wrong, if anything did.
 * @param {{session: string, id: string}} prompt
 * @param {string} decision
 */
async function answer(prompt, decision) {
  const stream = new Stream();
  let problem = "Not answered: cannot reach your computer";
  const timer = setTimeout(() => stream.close(), TIME_TO_ANSWER_MS);
  const outage = await stream.run({ type: "hello", protocol: 2, token: await sharedToken() }, (message) => {
    if (message.type === "ready") {
      problem = "Your answer may not have arrived";
      void stream.send({ type: "permission_response", ...prompt, decision });
    } else if (message.type === "permission_result" || message.type === "error") {
      problem = "ok" in message && message.ok ? "" : `Not answered. ${message.message}`;
      if (message.type === "error" && message.code === "bad_token") problem = REVOKED;
      stream.close();
    }
  });
  clearTimeout(timer);
  return outage ? `Not answered. ${outage}` : problem;
}

/** @param {string} opens */
async function openApp(opens) {
  const { scope } = worker.registration;
  const pages = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = pages.find((/** @type {{url: string}} */ it) => it.url.split("#")[0] === scope);
  if (!page) return worker.clients.openWindow(scope + opens);
  page.postMessage({ opens });
  return page.focus();
}
