// Reads one thing aloud at a time, through Web Audio, for which the Content-Security-Policy needs no exception.

import { redrawSoon } from "../redraw.js";
import { settings } from "../storage.js";
import { synthesise } from "./daemon.js";

/**
 * @typedef {object} Reading
 * @property {object} subject A prompt or a session, each of which has one reading at most.
 * @property {{text: string} | {prompt: string}} what
 * @property {() => boolean} isWanted
 */

const TIME_TO_START_MS = 1000;

export const speaker = {
  /** @type {Reading | undefined} */
  reading: undefined,
  /** The browser plays nothing until the page is touched. */
  isBlocked: false,
  problem: "",
};
/** @type {Reading[]} */
let waiting = [];
/** What `problem` is about. @type {Reading | undefined} */
let failed;
let playback = new AbortController();
let isUserTalking = false;
/** @type {AudioContext | undefined} */
let output;
let hasRun = false;

/** In its turn. @param {Reading} reading */
export function readLater(reading) {
  waiting = [...waiting.filter(({ subject }) => subject !== reading.subject), reading];
  void readOn();
}

/** @param {Reading} reading */
export function readNow(reading) {
  hush();
  readLater(reading);
}

export function hush() {
  waiting = [];
  playback.abort();
}

export function dropUnwanted() {
  if (speaker.reading?.isWanted() === false) playback.abort();
  if (failed?.isWanted() === false) [failed, speaker.problem] = [undefined, ""];
}

/** Stays silent while the microphone is open. @param {AbortSignal} until */
export function giveWay(until) {
  hush();
  isUserTalking = true;
  until.addEventListener("abort", () => {
    isUserTalking = false;
    queueMicrotask(readOn);
  });
}

async function readOn() {
  if (speaker.reading || isUserTalking) return;
  waiting = waiting.filter((it) => it.isWanted());
  const reading = waiting.shift();
  // A running context keeps the phone's audio hardware awake.
  if (!reading) return void output?.suspend();
  const { signal } = (playback = new AbortController());
  Object.assign(speaker, { reading, problem: "" });
  failed = undefined;
  setAudioSession("playback");
  signal.addEventListener("abort", () => {
    Object.assign(speaker, { reading: undefined, isBlocked: false });
    setAudioSession("auto");
    queueMicrotask(readOn);
    redrawSoon();
  });
  redrawSoon();
  try {
    await play(reading, signal);
  } catch (error) {
    if (!signal.aborted) [failed, speaker.problem] = [reading, /** @type {Error} */ (error).message];
  }
  if (!signal.aborted) playback.abort();
}

/** @param {Reading} reading @param {AbortSignal} signal */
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
  // A phone call interrupts it, too.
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
    if (!speaker.reading) void output?.suspend();
  });
  return output;
}

/** Otherwise an iPhone's silent switch mutes speech that was asked for. @param {"playback" | "auto"} type */
function setAudioSession(type) {
  if ("audioSession" in navigator) Object.assign(/** @type {object} */ (navigator.audioSession), { type });
}

// Safari lets a context run only once it has been started within a gesture. `change` is that of turning the setting on.
for (const gesture of ["click", "keyup", "change"]) {
  addEventListener(gesture, () => {
    if (speaker.reading || (settings.aloud && !hasRun)) wake();
  });
}
addEventListener("keydown", (event) => event.key === "Escape" && hush());
