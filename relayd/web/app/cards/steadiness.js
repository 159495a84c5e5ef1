// What has just appeared or moved takes no tap and no key: those were meant for whatever was there before.

import { redrawSoon } from "../redraw.js";

const TIME_TO_SETTLE_MS = 500;
const DRIFT_PX = 2;

let pressedAt = 0;
addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp), true);

export class Steadiness {
  #element;
  #place = new DOMRect();
  #steadyFrom = Infinity;

  /** @param {Element} element */
  constructor(element) {
    this.#element = element;
  }

  get isSteady() {
    return performance.now() >= this.#steadyFrom;
  }

  /** A finger that came down too early counts as early, however late it lifts. @param {MouseEvent} click */
  takes(click) {
    const isByPointer = click.detail > 0;
    return this.isSteady && (!isByPointer || pressedAt >= this.#steadyFrom);
  }

  /** Scrolling happens between redraws, so the user's own does not count as a move. */
  beforeRedraw() {
    this.#place = this.#element.getBoundingClientRect();
  }

  afterRedraw() {
    const [before, now] = [this.#place, this.#element.getBoundingClientRect()];
    const shift = Math.max(
      Math.abs(now.top - before.top),
      Math.abs(now.bottom - before.bottom),
      Math.abs(now.left - before.left),
    );
    if (shift > DRIFT_PX || this.#steadyFrom === Infinity) this.unsettle();
  }

  unsettle() {
    this.#steadyFrom = performance.now() + TIME_TO_SETTLE_MS;
    setTimeout(redrawSoon, TIME_TO_SETTLE_MS + 5);
  }
}
