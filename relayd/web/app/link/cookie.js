// The spare copy of the token, in a cookie that the daemon sets. Safari empties a page's own storage after a quiet week.

import { load, save } from "../storage.js";

const COOKIE_PATH = "pairing/cookie";

/** @param {string} token */
export function keepInCookie(token) {
  save("forgotten", null);
  void fetch(COOKIE_PATH, { method: "PUT", headers: { authorization: `Bearer ${token}` } }).catch(() => {});
}

/** Empty if there is none, and undefined if the daemon cannot be reached. */
export async function tokenFromCookie() {
  if (load("forgotten")) {
    await dropCookie();
    return "";
  }
  const response = await fetch(COOKIE_PATH, { method: "POST" }).catch(() => null);
  return response?.ok ? response.text().catch(() => undefined) : undefined;
}

/** Only the daemon can delete the cookie, so until it has, a mark keeps the token from coming back. */
export async function dropCookie() {
  save("forgotten", true);
  const response = await fetch(COOKIE_PATH, { method: "DELETE" }).catch(() => null);
  if (response?.ok) save("forgotten", null);
}
