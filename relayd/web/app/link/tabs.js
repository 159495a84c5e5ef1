// A browser opens at most six connections to a host, so its tabs take turns with one stream.

import { SCOPE } from "../storage.js";

let waiting = new AbortController();

/**
 * Takes the turn from whichever tab has it. A tab that loses it gets it back when the taker closes.
 * @param {() => void} onGained
 * @param {() => void} onLost
 */
export function claimStream(onGained, onLost) {
  waiting.abort();
  const { signal } = (waiting = new AbortController());
  /** @param {LockOptions} options */
  const request = (options) => {
    let wasGranted = false;
    const holdForGood = () => {
      wasGranted = true;
      onGained();
      return new Promise(() => {});
    };
    navigator.locks.request(`${SCOPE}stream`, options, holdForGood).catch(() => {
      if (signal.aborted) return;
      // A browser that blocks storage refuses locks too.
      if (!wasGranted) return onGained();
      onLost();
      request({ signal });
    });
  };
  request({ steal: true });
}
