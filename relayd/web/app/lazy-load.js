// Loads `deferred.js` once the first card is on screen. Every file costs a request, as a browser caches nothing from a
// site whose certificate was only clicked through.

import { h } from "./dom.js";
import { redraw } from "./redraw.js";

/** @typedef {typeof import("./deferred.js")} Deferred */

const STYLES = ["session", "prose", "reader", "work", "steering", "sheet"];

/** @type {Deferred | undefined} */
export let deferred;
/** Loaded only if the daemon has a voice. @type {typeof import("./voice/voice.js") | undefined} */
export let voice;
/** Loaded only in HUD mode. @type {typeof import("./hud/hud.js") | undefined} */
export let hudMode;
/** @type {((deferred: Deferred) => unknown)[]} */
const pendingActions = [];
/** A browser does not try a failed module again, short of a reload. */
export let hasLoadFailed = false;
let timer = 0;
let voiceTimer = 0;
let hudTimer = 0;

/** @param {(deferred: Deferred) => unknown} action Runs now if the module has loaded, and else when it has. */
export function withDeferred(action) {
  if (deferred) action(deferred);
  else pendingActions.push(action);
}

export function loadDeferred() {
  timer ||= setTimeout(async () => {
    [deferred] = await Promise.all([import("./deferred.js"), ...STYLES.map(loadStyle)]).catch(() => []);
    hasLoadFailed = !deferred;
    if (deferred) for (const action of pendingActions.splice(0)) action(deferred);
    redraw();
  });
}

export function loadVoice() {
  voiceTimer ||= setTimeout(async () => {
    [voice] = await Promise.all([import("./voice/voice.js"), loadStyle("voice")]).catch(() => []);
    hasLoadFailed = !voice;
    redraw();
  });
}

export function loadHudMode() {
  hudTimer ||= setTimeout(async () => {
    [hudMode] = await Promise.all([import("./hud/hud.js"), loadStyle("hud")]).catch(() => []);
    hasLoadFailed = !hudMode;
    redraw();
  });
}

/** @param {string} name */
function loadStyle(name) {
  const link = document.head.appendChild(h("link", { rel: "stylesheet", href: `styles/${name}.css` }));
  return new Promise((onload, onerror) => Object.assign(link, { onload, onerror }));
}
