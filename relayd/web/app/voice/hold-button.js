// A button that is held down while one talks. A short press leaves it on, for those who cannot hold it.

const SHORTEST_HOLD_MS = 400;
/** How far past the button a finger may wander. */
const SLACK_PX = 32;
const TIME_FOR_CLICK_MS = 500;
const HOLDING_KEYS = [" ", "Enter"];

export class HoldButton {
  /** @type {"pointer" | "key" | undefined} */
  by;
  hasSlidOff = false;
  #actions;
  #pressedAt = 0;
  #releasedAt = -Infinity;
  #listeners = new AbortController();

  /**
   * @param {HTMLElement} button
   * @param {{press(isMouse: boolean): void, release(): void, cancel(): void, changed(): void}} actions
   */
  constructor(button, actions) {
    this.#actions = actions;
    button.addEventListener("pointerdown", (down) => {
      if (down.button === 0 && !this.by) this.#holdByPointer(down, button.getBoundingClientRect());
    });
    button.addEventListener("keydown", (down) => {
      if (!HOLDING_KEYS.includes(down.key) || down.ctrlKey || down.metaKey) return;
      down.preventDefault();
      if (!down.repeat && !this.by) this.#holdByKey(down);
    });
    // A screen reader may send a click and nothing else.
    button.addEventListener("click", (click) => {
      if (!this.by && click.timeStamp - this.#releasedAt > TIME_FOR_CLICK_MS) actions.press(false);
    });
    // The field keeps its focus and its keyboard, and a long press opens no menu.
    for (const type of ["mousedown", "contextmenu"]) button.addEventListener(type, (event) => event.preventDefault());
  }

  /** @param {PointerEvent} down @param {DOMRect} place */
  #holdByPointer(down, { left, right, top, bottom }) {
    const signal = this.#begin("pointer", down);
    /** @param {"pointermove" | "pointerup" | "pointercancel"} type @param {(event: PointerEvent) => void} action */
    const on = (type, action) =>
      addEventListener(type, (event) => event.pointerId === down.pointerId && action(event), { signal });
    on("pointermove", ({ x, y }) => {
      this.hasSlidOff = Math.max(left - x, x - right, top - y, y - bottom) > SLACK_PX;
      this.#actions.changed();
    });
    on("pointerup", (up) => this.#end(up, false));
    on("pointercancel", (lost) => this.#end(lost, true));
    this.#actions.press(down.pointerType === "mouse");
  }

  /** @param {KeyboardEvent} down */
  #holdByKey(down) {
    const signal = this.#begin("key", down);
    const release = (/** @type {KeyboardEvent} */ up) => {
      if (up.key !== down.key) return;
      // Releasing the space bar would otherwise click the button.
      up.preventDefault();
      this.#end(up, false);
    };
    addEventListener("keyup", release, { signal });
    this.#actions.press(false);
  }

  /** @param {"pointer" | "key"} by @param {Event} down */
  #begin(by, down) {
    [this.by, this.#pressedAt, this.#listeners] = [by, down.timeStamp, new AbortController()];
    const { signal } = this.#listeners;
    // End the hold on blur, as another window or the browser's permission dialog would get the release.
    addEventListener("blur", (blur) => this.#end(blur, true), { signal });
    return signal;
  }

  /** @param {Event} event @param {boolean} wasInterrupted */
  #end(event, wasInterrupted) {
    const { hasSlidOff } = this;
    this.#listeners.abort();
    if (this.by === "pointer") this.#releasedAt = event.timeStamp;
    [this.by, this.hasSlidOff] = [undefined, false];
    if (hasSlidOff) this.#actions.cancel();
    else if (wasInterrupted || event.timeStamp - this.#pressedAt >= SHORTEST_HOLD_MS) this.#actions.release();
    this.#actions.changed();
  }
}
