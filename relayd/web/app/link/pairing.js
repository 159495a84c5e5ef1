// The token: from a pairing link at first, and from storage after that.

import { startsFromAddress } from "../device/install.js";
import { editFragment, fragmentValue } from "../route.js";
import { load, save } from "../storage.js";

/** A link's token replaces the stored one only once the daemon takes it, so that a stale link unpairs nothing. */
let offered = "";
let accepted = "";

export function currentToken() {
  return offered || String(load("token") ?? accepted);
}

/** Whether the address holds a token that is new to us. */
export function offerFromAddress() {
  const token = fragmentValue("token");
  const isNew = Boolean(token) && token !== accepted && token !== offered;
  if (token && isNew) offered = token;
  else if (token && token === accepted && !startsFromAddress) editFragment({ token: null });
  return isNew;
}

/** Whether it holds a token. @param {string} text A pairing link, or just its token. */
export function offerPasted(text) {
  offered = /(?:[#&]token=|^)([\w-]{16,})(?:&|$)/.exec(text.trim())?.[1] ?? "";
  return Boolean(offered);
}

/** @param {string} token */
export function keep(token) {
  [offered, accepted] = ["", token];
  save("token", token);
  editFragment({ token: startsFromAddress ? token : null });
}

/** @param {string} token */
export function discard(token) {
  offered = "";
  if (token === accepted) accepted = "";
  if (token === load("token")) {
    save("token", null);
    save("drafts", null);
  }
  editFragment({ token: null });
}
