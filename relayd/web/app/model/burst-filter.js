// The rule against accidents for glasses, where one press on a touchpad gives the selected answer.

/** A selection expires after this, so that a hand that adjusts the glasses cannot give the answer. */
export const SELECTION_MS = 15_000;
/** A timer that is later than this has slept, as on a locked phone, and the moment of its press is over. */
const MOST_LATENESS_MS = 3000;

/** A press counts only with quiet before and after it. Even an ignored input breaks the quiet. */
export class BurstFilter {
  #quietMs;
  #onQuiet;
  #timer = 0;

  /** @param {number} quietMs @param {() => void} [onQuiet] */
  constructor(quietMs, onQuiet) {
    this.#quietMs = quietMs;
    this.#onQuiet = onQuiet;
  }

  get isQuiet() {
    return this.#timer === 0;
  }

  /** Call it for each input. @param {() => void} [ifAlone] Runs once this input has proved to be no part of a burst. */
  note(ifAlone) {
    const [wasQuiet, dueAt] = [this.isQuiet, Date.now() + this.#quietMs];
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      if (wasQuiet && Date.now() - dueAt < MOST_LATENESS_MS) ifAlone?.();
      this.#onQuiet?.();
    }, this.#quietMs);
  }
}
