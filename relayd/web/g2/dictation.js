// Tap to talk. The daemon only writes the words down. Sending them takes a swipe as well as a tap, or stray taps alone
// could send whatever was said nearby.

import { client } from "../app/model/client.js";
import { bridge } from "./lens.js";
import { currentPairing, linkStatus } from "./link.js";
import { inPages, proseLines } from "./text.js";

/** @import { Card } from "./cursor.js" */

/** The daemon accepts 60 s of sound at most. */
const LONGEST_SECONDS = 58;
const BYTES_PER_SECOND = 16_000 * 2;
const TIME_TO_WRITE_MS = 90_000;

/**
 * Records from now on.
 * @param {string} note Shown under the words.
 * @param {(text: string) => Card | void} use
 * @param {() => boolean} isObsolete
 * @returns {Card}
 */
export function dictationCard(note, use, isObsolete) {
  let [isRecording, isClosed] = [true, false];
  /** @type {Card | undefined} */
  let outcome;
  const close = () => {
    isClosed = true;
  };
  const common = { title: () => "Talk", isOver: () => isClosed || isObsolete() };
  /** @param {string} error */
  const fail = (error) => {
    const back = { label: "Tap: back", choose: close };
    outcome = { ...common, pages: () => inPages(proseLines(error)), onTap: () => back };
    client.redraw();
  };
  /** @param {string} text */
  const offer = (text) => {
    const send = () => {
      close();
      return use(text);
    };
    const choices = [
      { label: "Send", choose: send },
      { label: "Discard", choose: close },
    ];
    const pages = inPages(proseLines(note ? `${text}\n\n${note}` : text));
    const title = () => "Send this?";
    outcome = { ...common, title, pages: () => pages, choices: () => choices, status: linkStatus };
    client.redraw();
  };
  const finish = async () => {
    isRecording = false;
    const written = transcribe(stopRecording());
    client.redraw();
    const { text, error } = await written;
    if (text) offer(text);
    else fail(error ?? "No speech was heard.");
  };
  const stopRecording = record(finish, () => fail("The microphone did not open."));
  return {
    ...common,
    holdsFront: true,
    pages: () => [[isRecording ? "Listening…" : "Writing it down…"]],
    onTap: () => (isRecording ? { label: "Tap: done  ·  Double tap: cancel", choose: () => void finish() } : undefined),
    successor: () => outcome,
    onClose() {
      if (isRecording) stopRecording();
    },
  };
}

/** Returns the function that stops it. @param {() => void} onFull @param {() => void} onFailure */
function record(onFull, onFailure) {
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const chunks = [];
  let room = LONGEST_SECONDS * BYTES_PER_SECOND;
  const unsubscribe = bridge.onEvenHubEvent(({ audioEvent }) => {
    if (!audioEvent) return;
    chunks.push(audioEvent.audioPcm.slice(0, room));
    room -= audioEvent.audioPcm.length;
    if (room <= 0) onFull();
  });
  const limit = setTimeout(onFull, LONGEST_SECONDS * 1000);
  const stop = () => {
    clearTimeout(limit);
    unsubscribe();
    void bridge.audioControl(false);
    return new Blob(chunks);
  };
  const fail = () => {
    stop();
    onFailure();
  };
  bridge.audioControl(true).then((isOpen) => isOpen || fail(), fail);
  return stop;
}

/** @param {Blob} sound @returns {Promise<{text?: string, error?: string}>} */
async function transcribe(sound) {
  const pairing = currentPairing();
  const headers = { authorization: `Bearer ${pairing?.token}`, "content-type": "audio/pcm;rate=16000" };
  try {
    const post = { method: "POST", headers, body: sound, signal: AbortSignal.timeout(TIME_TO_WRITE_MS) };
    return await (await fetch(new URL("transcribe", pairing?.base), post)).json();
  } catch {
    return { error: "Cannot reach your computer." };
  }
}
