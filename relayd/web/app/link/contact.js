// Notices that the daemon has not been heard for long. A lost phone may never hear of its revoke, so it must stop
// showing sessions by itself.

const LONGEST_OUT_OF_TOUCH_MS = 10 * 60_000;
/** One long timer would not do: a suspended page's timers stand still, and a page may wake with no event. */
const CONTACT_CHECK_MS = 2000;

export class Contact {
  /** By the calendar, which runs during sleep, and by a clock that nobody can set. @type {number[] | undefined} */
  #heardAt;
  #onLost;
  #timer = 0;

  /** @param {() => void} onLost */
  constructor(onLost) {
    this.#onLost = onLost;
    // While capturing, so that no other listener draws or acts on what is about to be hidden.
    for (const sign of ["visibilitychange", "resume", "pageshow", "focus"])
      addEventListener(sign, () => this.#isLost(), true);
  }

  /** Call it for each message. False for one that has waited while the page slept, and so proves nothing. */
  note() {
    if (this.#isLost()) return false;
    this.#heardAt = [Date.now(), performance.now()];
    this.#timer ||= setInterval(() => this.#isLost(), CONTACT_CHECK_MS);
    return true;
  }

  /** For when nothing is left to hide. */
  forget() {
    clearInterval(this.#timer);
    [this.#heardAt, this.#timer] = [undefined, 0];
  }

  #isLost() {
    if (!this.#heardAt) return false;
    const [date, uptime] = this.#heardAt;
    if (Math.max(Math.abs(Date.now() - date), performance.now() - uptime) < LONGEST_OUT_OF_TOUCH_MS) return false;
    this.forget();
    this.#onLost();
    return true;
  }
}
