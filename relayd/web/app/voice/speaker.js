// Reads one thing aloud at a time, through Web Audio, for which the Content-Security-Policy needs no exception.

import { redrawSoon } from "../redraw.js";
import { settings } from "../storage.js";
import { synthesise } from "./api.js";

/**
 * @typedef {object} Speech
 * @property {object} subject A prompt or a session, each of which has one speech at most.
 * @property {{text: string} | {prompt: string}} what
 * @property {() => boolean} isWanted
 */

const TIME_TO_START_MS = 1000;

export const speaker = {
  /** @type {Speech | undefined} */
  speech: undefined,
  /** The browser plays nothing until the page is touched. */
  isBlocked: false,
  problem: "",
};
/** @type {Speech[]} */
let waiting = [];
/** What `problem` is about. @type {Speech | undefined} */
let failed;
let playback = new AbortController();
let isUserTalking = false;
/** @type {AudioContext | undefined} */
let output;
let hasRun = false;

/** Queues the speech behind any other. @param {Speech} speech */
export function queueReading(speech) {
  waiting = [...waiting.filter(({ subject }) => subject !== speech.subject), speech];
  void readOn();
}

/** @param {Speech} speech */
export function readNow(speech) {
  stopReading();
  queueReading(speech);
}

export function stopReading() {
  waiting = [];
  playback.abort();
}

export function dropUnwanted() {
  if (speaker.speech?.isWanted() === false) playback.abort();
  if (failed?.isWanted() === false) [failed, speaker.problem] = [undefined, ""];
}

/** Stays silent while the microphone is open. @param {AbortSignal} until */
export function pauseWhileRecording(until) {
  stopReading();
  isUserTalking = true;
  until.addEventListener("abort", () => {
    isUserTalking = false;
    queueMicrotask(readOn);
  });
}

async function readOn() {
  if (speaker.speech || isUserTalking) return;
  waiting = waiting.filter((it) => it.isWanted());
  const speech = waiting.shift();
  // A running context keeps the phone's audio hardware awake.
  if (!speech) return void output?.suspend();
  const { signal } = (playback = new AbortController());
  Object.assign(speaker, { speech, problem: "" });
  failed = undefined;
  setAudioSession("playback");
  signal.addEventListener("abort", () => {
    Object.assign(speaker, { speech: undefined, isBlocked: false });
    setAudioSession("auto");
    queueMicrotask(readOn);
    redrawSoon();
  });
  redrawSoon();
  try {
    await play(speech, signal);
  } catch (error) {
    if (!signal.aborted) [failed, speaker.problem] = [speech, /** @type {Error} */ (error).message];
  }
  if (!signal.aborted) playback.abort();
}

/** @param {Speech} speech @param {AbortSignal} signal */
async function play({ what }, signal) {
  const context = wake();
  const buffer = await context.decodeAudioData(await synthesise(what, signal));
  signal.throwIfAborted();
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.start();
  const checkSoon = () =>
    setTimeout(() => {
      if (!signal.aborted) speaker.isBlocked = context.state !== "running";
      redrawSoon();
    }, TIME_TO_START_MS);
  checkSoon();
  // Check again on each change of state, as a phone call interrupts playback.
  context.addEventListener("statechange", checkSoon, { signal });
  await new Promise((done) => {
    source.onended = done;
    signal.addEventListener("abort", done);
  });
  source.stop();
}

function wake() {
  output ??= new AudioContext();
  void output.resume().then(() => {
    hasRun = true;
    if (!speaker.speech) void output?.suspend();
  });
  return output;
}

/** Keeps an iPhone's silent switch from muting speech that was asked for. @param {"playback" | "auto"} type */
function setAudioSession(type) {
  if ("audioSession" in navigator) Object.assign(/** @type {object} */ (navigator.audioSession), { type });
}

// Safari lets a context run only once it has been started within a gesture. `change` is the settings switch.
for (const gesture of ["click", "keyup", "change"]) {
  addEventListener(gesture, () => {
    if (speaker.speech || (settings.aloud && !hasRun)) wake();
  });
}
addEventListener("keydown", (event) => {
  if (event.key === "Escape") stopReading();
});
