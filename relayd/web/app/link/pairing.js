// The token: from a pairing link at first, and from storage after that.

import { startsFromAddress } from "../device/install.js";
import { editFragment, fragmentValue } from "../route.js";
import { SCOPE, dropPairedData, load, save } from "../storage.js";
import { dropCookie, keepInCookie, tokenFromCookie } from "./cookie.js";
import { wipeAlerts } from "./shared-token.js";

/** A link's token replaces the stored one only once the daemon takes it, so that a stale link unpairs nothing. */
let offered = "";
let accepted = "";
/** What the cookie held, once it has been asked for. @type {string | undefined} */
let restored;

export function currentToken() {
  return offered || String(load("token") ?? accepted);
}

/** Looks in the cookie, once, if there is no other token. Undefined if that is still to be done. */
export async function findToken() {
  if (currentToken() || restored !== undefined) return currentToken();
  restored = await tokenFromCookie();
  offered ||= restored ?? "";
  return currentToken() || restored;
}

/** @param {string} path @param {BodyInit} body @param {AbortSignal} [signal] */
export function postWithToken(path, body, signal) {
  return fetch(path, { method: "POST", body, signal, headers: { authorization: `Bearer ${currentToken()}` } });
}

/** Whether the address holds a token that is new to us. */
export function offerFromAddress() {
  const token = fragmentValue("token");
  const isNew = Boolean(token) && token !== accepted && token !== offered;
  if (token && isNew) offered = token;
  else if (token && token === accepted && !startsFromAddress) editFragment({ token: null });
  return isNew;
}

/** Whether the text holds a token. @param {string} text A pairing link, or just its token. */
export function offerPasted(text) {
  offered = /(?:[#&]token=|^)([\w-]{16,})(?:&|$)/.exec(text.trim())?.[1] ?? "";
  return Boolean(offered);
}

/** @param {string} token */
export function keep(token) {
  if (token !== accepted) keepInCookie(token);
  [offered, accepted] = ["", token];
  save("token", token);
  editFragment({ token: startsFromAddress ? token : null });
}

/** Whether the token was this browser's own, and not just a link's. @param {string} token */
export function discard(token) {
  const [wasAccepted, wasStored] = [token === accepted, token === (load("token") ?? restored)];
  offered = "";
  if (wasAccepted) accepted = "";
  if (wasStored) {
    restored = "";
    dropPairedData();
    void dropCookie();
    void Promise.resolve(navigator.serviceWorker?.getRegistration()).then(wipeAlerts, () => wipeAlerts(undefined));
  }
  editFragment({ token: null });
  return wasAccepted || wasStored;
}

/** @param {() => void} onDiscarded Called when another tab has discarded the token that this one uses. */
export function followOtherTabs(onDiscarded) {
  addEventListener("storage", ({ key, oldValue, newValue }) => {
    if (key !== `${SCOPE}token` || newValue !== null || oldValue !== JSON.stringify(currentToken())) return;
    discard(currentToken());
    onDiscarded();
  });
}
