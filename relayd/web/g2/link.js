// Pairing, and a WebSocket that stays open while we are paired. A packed app is on another origin, so it cannot use
// the web app's stream of events.

import { LINKS } from "../app/labels.js";
import { ContactTimeout } from "../app/link/contact-timeout.js";
import { client } from "../app/model/client.js";
import { setLink, state } from "../app/model/state.js";
import { clearState, resume } from "../app/model/updates.js";
import { bridge } from "./lens.js";
import { handleMessage } from "./model.js";

/** @import { Message } from "../app/model/protocol.js" */
/** @typedef {{link: string, base: URL, token: string}} Pairing */

const STORAGE_KEY = "clairvoyant.link";
const BACKOFF_MS = [200, 500, 1000, 2000, 4000, 8000];
const PING_AFTER_MS = 15_000;
const REPLY_WITHIN_MS = 8000;

/** The first pairing is in use. If the daemon refuses it, the next is tried. @type {Pairing[]} */
let pairings = [];
/** @type {WebSocket | undefined} */
let socket;
let [attempts, watchdog] = [0, 0];
let storedLink = "";
const contact = new ContactTimeout(() => {
  clearState();
  // Reconnect even if the socket seems open, so that the daemon sends the sessions again.
  openSocket();
  client.redraw();
});

export function currentPairing() {
  return pairings.at(0);
}

/** Empty while all is well. */
export function linkStatus() {
  return state.link === "live" ? "" : state.outage || `${LINKS[state.link] ?? "Not paired"}…`;
}

/** A sideloaded app has the link as its own address. A packed app has stored the link. */
export async function startLink() {
  client.reconnect = () => retrySoon();
  storedLink = await bridge.getLocalStorage(STORAGE_KEY);
  pairings = [location.href, storedLink].flatMap((link) => parseLink(link) ?? []);
  openSocket();
}

/** Whether the text is a pairing link. @param {string} text */
export function pairWith(text) {
  const pairing = parseLink(text.replace(/\s/g, ""));
  if (!pairing) return false;
  [pairings, attempts] = [[pairing], 0];
  clearState();
  openSocket();
  return true;
}

export function forgetPairing() {
  pairings = [];
  storeLink("");
  state.refusal = "";
  openSocket();
}

/** @param {object} message */
export function transmit(message) {
  if (state.link === "live") socket?.send(JSON.stringify(message));
}

/** @param {string} link */
function storeLink(link) {
  storedLink = link;
  void bridge.setLocalStorage(STORAGE_KEY, link);
}

/** @param {string} link @returns {Pairing | undefined} */
function parseLink(link) {
  const [, base, token] = /^(https?:\/\/[^?#]+\/)g2\/[^#]*#token=(\w+)/.exec(link) ?? [];
  try {
    return { link, base: new URL(base), token };
  } catch {
    return undefined;
  }
}

function openSocket() {
  dropSocket();
  const pairing = currentPairing();
  if (!pairing) {
    contact.forget();
    clearState();
    return setLink(state.refusal ? "refused" : "unpaired");
  }
  if (attempts === 0) setLink("connecting");
  watchdog = setTimeout(retrySoon, REPLY_WITHIN_MS);
  try {
    socket = new WebSocket(new URL("ws", pairing.base).href.replace("http", "ws"));
  } catch {
    // The browser refuses some addresses outright, such as plain text from a page that came over TLS.
    return retrySoon();
  }
  const hello = { type: "hello", protocol: 2, token: pairing.token, features: ["notifications", "display"] };
  socket.onopen = () => socket?.send(JSON.stringify({ ...hello, resume }));
  socket.onmessage = ({ data }) => {
    if (contact.note()) receive(JSON.parse(data), pairing);
  };
  socket.onclose = ({ reason }) => retrySoon(reason === "locked out");
}

/** @param {Message} message @param {Pairing} pairing */
function receive(message, pairing) {
  clearTimeout(watchdog);
  // A dead connection looks just like a quiet one, until it is asked for a reply.
  watchdog = setTimeout(() => {
    transmit({ type: "ping" });
    watchdog = setTimeout(retrySoon, REPLY_WITHIN_MS);
  }, PING_AFTER_MS);
  if (message.type === "error" && message.code !== "bad_message") {
    [state.refusal, attempts] = [message.message, 0];
    if (message.code === "bad_token" && pairing.link === storedLink) storeLink("");
    pairings.shift();
    clearState();
    return openSocket();
  }
  if (message.type === "ready") {
    [state.link, state.refusal, state.outage, attempts] = ["live", "", "", 0];
    if (pairing.link !== location.href) storeLink(pairing.link);
  }
  handleMessage(message);
  client.redraw();
}

function retrySoon(isOutage = false) {
  dropSocket();
  state.outage = isOutage ? "Locked out. Run clv doctor on your computer." : "";
  // Hide the sessions in a lock-out, as these may be the glasses that the user is trying to revoke.
  if (isOutage) clearState();
  setLink(attempts < 2 || isOutage ? "reconnecting" : "unreachable");
  watchdog = setTimeout(openSocket, BACKOFF_MS[attempts++] ?? BACKOFF_MS.at(-1));
}

function dropSocket() {
  clearTimeout(watchdog);
  if (socket) Object.assign(socket, { onopen: null, onmessage: null, onclose: null }).close();
  socket = undefined;
}
