// A copy of the token for the service worker, which cannot read localStorage. It exists only while alerts are on.

import { SCOPE } from "../storage.js";

const ENTRY = "token";

/** @param {string} token */
export async function shareToken(token) {
  await (await caches.open(SCOPE)).put(ENTRY, new Response(token));
}

export async function sharedToken() {
  return (await (await caches.match(ENTRY, { cacheName: SCOPE }))?.text()) ?? "";
}

export async function unshareToken() {
  await caches.delete(SCOPE);
}

/**
 * For a device that is no longer paired: its notifications may quote commands.
 * @param {ServiceWorkerRegistration | undefined} registration
 */
export async function wipeAlerts(registration) {
  const closeAll = async () => {
    for (const shown of (await registration?.getNotifications()) ?? []) shown.close();
  };
  const unsubscribe = async () => (await registration?.pushManager.getSubscription())?.unsubscribe();
  await Promise.allSettled([closeAll(), unsubscribe(), unshareToken()]);
}
