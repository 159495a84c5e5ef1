// Ignores taps and keys on an element that has just appeared or moved, as they were meant for what was there before.

import { redrawSoon } from "../redraw.js";

const TIME_TO_SETTLE_MS = 500;
const DRIFT_PX = 2;

let pressedAt = 0;
/** When Control or Command went down, while it is held. @type {number | undefined} */
let chordBeganAt;
/** @param {PointerEvent} down */
function notePress({ target, timeStamp }) {
  // A press on a button that is off does not count if the button comes on under the finger.
  const isOff = target instanceof Element && target.closest("[aria-disabled]");
  pressedAt = isOff ? -Infinity : timeStamp;
}
/** @param {KeyboardEvent} event */
function noteModifier({ type, key, repeat, timeStamp }) {
  if ((key === "Control" || key === "Meta") && !repeat) chordBeganAt = type === "keydown" ? timeStamp : undefined;
}
addEventListener("pointerdown", notePress, true);
addEventListener("keydown", noteModifier, true);
addEventListener("keyup", noteModifier, true);

/** @param {MouseEvent | KeyboardEvent} event */
function beginningOf(event) {
  if (event instanceof MouseEvent) return event.detail > 0 ? pressedAt : event.timeStamp;
  return event.ctrlKey || event.metaKey ? (chordBeganAt ?? event.timeStamp) : event.timeStamp;
}

export class InputGuard {
  #element;
  #place = new DOMRect();
  #readyFrom = Infinity;

  /** @param {HTMLElement} element @param {(target: Element) => boolean} isExempt Whether a click may come early. */
  constructor(element, isExempt) {
    this.#element = element;
    const blockIfEarly = (/** @type {MouseEvent} */ click) => {
      if (isExempt(/** @type {Element} */ (click.target)) || this.accepts(click)) return;
      click.preventDefault();
      click.stopPropagation();
    };
    element.addEventListener("click", blockIfEarly, true);
  }

  get isReady() {
    return performance.now() >= this.#readyFrom;
  }

  /** A click or a chord that began too early counts as early, however late it ends. @param {MouseEvent | KeyboardEvent} event */
  isInTime(event) {
    return beginningOf(event) >= this.#readyFrom;
  }

  /** An early input restarts the wait, so that a burst cannot outlast it. @param {MouseEvent | KeyboardEvent} event */
  accepts(event) {
    const isInTime = this.isInTime(event);
    if (!isInTime) this.restart();
    return isInTime;
  }

  /** Scrolling happens between redraws, so the user's scrolling does not count as a move. */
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
    if (shift > DRIFT_PX || this.#readyFrom === Infinity) this.restart();
  }

  restart() {
    this.#readyFrom = performance.now() + TIME_TO_SETTLE_MS;
    redrawSoon();
    setTimeout(redrawSoon, TIME_TO_SETTLE_MS + 5);
  }
}
