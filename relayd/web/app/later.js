// Loads `rest.js` once the first card is on screen. Every file costs a request, and on a certificate that was only
// clicked through a browser caches none.

import { h } from "./dom.js";
import { redraw } from "./redraw.js";

/** @typedef {typeof import("./rest.js")} Rest */

const STYLES = ["session", "sheet", "hud"];

/** @type {Rest | undefined} */
export let rest;
/** Only where the daemon has a voice. @type {typeof import("./voice/voice.js") | undefined} */
export let voice;
/** @type {((rest: Rest) => unknown)[]} */
const deferred = [];
/** A browser does not try a failed module again, short of a reload. */
export let hasRestFailed = false;
let timer = 0;
let voiceTimer = 0;

/** @param {(rest: Rest) => unknown} action Runs now if it can, and else in its turn. */
export function withRest(action) {
  if (rest) action(rest);
  else deferred.push(action);
}

export function loadRest() {
  timer ||= setTimeout(async () => {
    [rest] = await Promise.all([import("./rest.js"), ...STYLES.map(loadStyle)]).catch(() => []);
    hasRestFailed = !rest;
    if (rest) for (const action of deferred.splice(0)) action(rest);
    redraw();
  });
}

export function loadVoice() {
  voiceTimer ||= setTimeout(async () => {
    [voice] = await Promise.all([import("./voice/voice.js"), loadStyle("voice")]).catch(() => []);
    hasRestFailed = !voice;
    redraw();
  });
}

/** @param {string} name */
function loadStyle(name) {
  const link = document.head.appendChild(h("link", { rel: "stylesheet", href: `styles/${name}.css` }));
  return new Promise((onload, onerror) => Object.assign(link, { onload, onerror }));
}
