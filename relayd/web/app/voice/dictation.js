// From a press of the microphone to words. It only ever yields text for a field: it sends and answers nothing.

import { announce } from "../device/attention.js";
import { redraw } from "../redraw.js";
import { transcribe } from "./api.js";
import { record } from "./microphone.js";
import { pauseWhileRecording } from "./speaker.js";

/** The daemon accepts a minute of sound at most, and a timer can be late. */
export const LONGEST_MS = 59_000;
/** A shorter recording holds no word, and may be a header alone. */
const SHORTEST_MS = 300;
const NO_SPEECH = "No speech was heard.";
const TICK_MS = 250;

export class Dictation {
  /** @type {"opening" | "listening" | "writing" | "over"} */
  phase = "opening";
  /** What was heard, until the field has taken it. */
  words = "";
  /** What the user should know, once it is over. */
  remark = "";
  hasFailed = false;
  /** The recording, kept only after a failure, for another try. @type {Blob | undefined} */
  failedRecording;
  #startedAt = 0;
  #finished = new AbortController();
  #cancelled = new AbortController();

  /** @param {() => void} watch Runs often while the microphone is open. */
  constructor(watch) {
    pauseWhileRecording(this.#finished.signal);
    void this.#listen(watch);
  }

  get hasMicrophone() {
    return this.phase === "opening" || this.phase === "listening";
  }

  get elapsedMs() {
    return performance.now() - this.#startedAt;
  }

  finish() {
    if (this.phase === "opening") return this.cancel("Nothing was recorded. Speak once it says “Listening”.");
    if (this.phase !== "listening") return;
    if (this.elapsedMs < SHORTEST_MS) return this.cancel(NO_SPEECH);
    this.#finished.abort();
    this.#enter("writing");
  }

  cancel(remark = "") {
    this.#finished.abort();
    this.#cancelled.abort();
    [this.words, this.failedRecording] = ["", undefined];
    if (!remark) announce("Recording cancelled");
    this.#end(remark);
  }

  retry() {
    if (this.failedRecording) void this.#write(this.failedRecording);
  }

  /** @param {() => void} watch */
  async #listen(watch) {
    const microphone = await record(this.#finished.signal).catch((error) => this.#fail(error));
    if (!microphone) return;
    this.#startedAt = performance.now();
    const ticks = setInterval(() => {
      if (this.elapsedMs >= LONGEST_MS) this.finish();
      watch();
      redraw();
    }, TICK_MS);
    announce("Listening");
    this.#enter("listening");
    const recording = await microphone.recording;
    clearInterval(ticks);
    this.#finished.abort();
    if (this.phase !== "over") await this.#write(recording, this.elapsedMs >= LONGEST_MS);
  }

  /** @param {Blob} recording */
  async #write(recording, wasCut = false) {
    Object.assign(this, { failedRecording: undefined, remark: "", hasFailed: false });
    this.#enter("writing");
    try {
      const words = recording.size > 0 ? await transcribe(recording, this.#cancelled.signal) : "";
      if (this.phase === "over") return;
      this.words = words;
      if (words) announce(`Not sent yet: ${words}`);
      this.#end(!words ? NO_SPEECH : wasCut ? "The recording stopped at one minute." : "");
    } catch (error) {
      this.#fail(/** @type {Error} */ (error), recording);
    }
  }

  /** @param {Error} error @param {Blob} [failedRecording] */
  #fail(error, failedRecording) {
    if (this.phase === "over") return;
    this.#finished.abort();
    Object.assign(this, { failedRecording, hasFailed: true });
    this.#end(error.message);
  }

  /** @param {string} remark */
  #end(remark) {
    this.remark = remark;
    if (remark) announce(remark);
    this.#enter("over");
  }

  /** @param {Dictation["phase"]} phase */
  #enter(phase) {
    this.phase = phase;
    // Redraw in a microtask: this may run inside a redraw, and a hidden page gets no animation frame.
    queueMicrotask(redraw);
  }
}
