// Getting the user's attention: a chime, a buzz, a count in the title, and a word to screen readers.

import { h } from "../dom.js";
import { titleOf, whereOf } from "../labels.js";
import { settings } from "../storage.js";

const NAME = document.title;
const CHIME_HZ = [659, 988];
/** @type {Record<string, number[]>} */
const BUZZ_MS = { tap: [90], double: [90, 70, 90], long: [600] };
const BURST_MS = 1500;

const announcer = document.body.appendChild(h("div", { class: "screen-reader-text", "aria-live": "polite" }));
/** @type {AudioContext | undefined} */
let audio;
let lastAlert = 0;

// Browsers allow sound and vibration only after a gesture. Opening the audio device is slow, so the tap is answered first.
for (const gesture of ["click", "keyup"]) addEventListener(gesture, () => setTimeout(prepareAudio, 100));

function prepareAudio() {
  if (audio || !settings.sound) return;
  audio = new AudioContext();
  // iOS lets an audio context run only if it has once run within a gesture.
  void audio.resume().then(() => audio?.suspend());
}

export function chime() {
  const context = (audio ??= new AudioContext());
  void context.resume();
  for (const [index, frequency] of CHIME_HZ.entries()) {
    const start = context.currentTime + 0.05 + index * 0.12;
    const [tone, volume] = [new OscillatorNode(context, { frequency }), new GainNode(context, { gain: 0 })];
    volume.gain.setTargetAtTime(0.2, start, 0.005).setTargetAtTime(0, start + 0.04, 0.09);
    tone.connect(volume).connect(context.destination);
    tone.start(start);
    tone.stop(start + 0.6);
    // A running context keeps the phone's audio hardware awake.
    if (index === CHIME_HZ.length - 1) tone.onended = () => context.suspend();
  }
}

export function buzz(pattern = "double") {
  if (navigator.userActivation?.hasBeenActive !== false) navigator.vibrate?.(BUZZ_MS[pattern] ?? BUZZ_MS.tap);
}

/** @param {string} words */
export function announce(words) {
  const line = announcer.appendChild(h("p", {}, words));
  setTimeout(() => line.remove(), 5000);
}

/** @param {import("../model/protocol.js").Request} request */
export function alertUser(request) {
  announce(`${whereOf(request)} needs you: ${titleOf(request)}`);
  chimeAndBuzz();
}

export function chimeAndBuzz() {
  if (Date.now() - lastAlert < BURST_MS) return;
  lastAlert = Date.now();
  if (settings.sound && audio) chime();
  if (settings.vibration) buzz();
}

/** @param {number} count */
export function showCount(count) {
  document.title = count ? `(${count}) ${NAME}` : NAME;
  navigator.setAppBadge?.(count).catch(() => {});
}
