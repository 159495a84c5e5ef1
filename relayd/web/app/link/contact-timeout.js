// Notices that the daemon has not been heard for long. A lost phone may never hear of its revoke, so it must stop
// showing sessions by itself.

const LONGEST_NO_CONTACT_MS = 10 * 60_000;
/** The time is polled, as a suspended page's timers stand still, and a page may wake with no event. */
const CONTACT_CHECK_MS = 2000;

export class ContactTimeout {
  /** By the wall clock, which runs in sleep, and by the monotonic clock. @type {number[] | undefined} */
  #heardAt;
  #onLost;
  #timer = 0;

  /** @param {() => void} onLost */
  constructor(onLost) {
    this.#onLost = onLost;
    // Listen in the capture phase, so that no other listener draws or acts on what is about to be hidden.
    for (const type of ["visibilitychange", "resume", "pageshow", "focus"])
      addEventListener(type, () => this.#isLost(), true);
  }

  /** Call it for each message. False if the message waited while the page slept, and so proves nothing. */
  note() {
    if (this.#isLost()) return false;
    this.#heardAt = [Date.now(), performance.now()];
    this.#timer ||= setInterval(() => this.#isLost(), CONTACT_CHECK_MS);
    return true;
  }

  /** Stops the timeout. Call it when nothing is left to hide. */
  forget() {
    clearInterval(this.#timer);
    [this.#heardAt, this.#timer] = [undefined, 0];
  }

  #isLost() {
    if (!this.#heardAt) return false;
    const [date, uptime] = this.#heardAt;
    if (Math.max(Math.abs(Date.now() - date), performance.now() - uptime) < LONGEST_NO_CONTACT_MS) return false;
    this.forget();
    this.#onLost();
    return true;
  }
}
