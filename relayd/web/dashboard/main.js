// Lets the tab in, then keeps the panels fresh for as long as the command runs.

import { applyTheme } from "../app/device/screen.js";
import { byId, setText, show } from "../app/dom.js";
import { call, logIn, Refusal } from "./api.js";
import { showDevices } from "./devices.js";
import { setUpPairing, showPairing } from "./pairing.js";
import { loadFindings, loadHistory, showDaemon, showSessions } from "./reports.js";
import { drawWith, refresh } from "./state.js";
import { capitalized, closeDialog } from "./widgets.js";
import { setUpWifi } from "./wifi.js";

/** @import { Status } from "./api.js" */

const REFRESH_MS = 1000;
/** A prompt can come and go between two refreshes, so history is also read this often. */
const HISTORY_MS = 5000;
/** So many failures in a row hide the panels, as nothing vouches for them any more. */
const MOST_FAILURES = 3;

/**
 * Runs `load`, which is costly, only when `summarize` gives something new or the last load failed.
 * @param {(status: Status) => unknown} summarize
 * @param {() => Promise<boolean>} load
 */
function whenChanged(summarize, load) {
  let last = "";
  return async (/** @type {Status} */ status) => {
    const summary = JSON.stringify(summarize(status));
    if (summary === last) return;
    last = summary;
    if (!(await load())) last = "";
  };
}

/** @param {string | null} reason Why the panels cannot be shown. */
function showClosed(reason) {
  if (reason) closeDialog();
  for (const id of ["panels", "daemon"]) show(byId(id), !reason);
  show(byId("closed"), Boolean(reason));
  setText(byId("closed-reason"), capitalized(reason ?? ""));
}

async function keepFresh() {
  let [isSetUp, failures] = [false, 0];
  for (;;) {
    try {
      if (!isSetUp) {
        await logIn();
        setUpPairing(await call("apps"));
        isSetUp = true;
      }
      await refresh();
      failures = 0;
      showClosed(null);
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) return showClosed(error.message);
      if (++failures >= MOST_FAILURES) showClosed("The dashboard has stopped, or cannot be reached");
    }
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    // A hidden tab gets no frames, and so asks nothing.
    await new Promise(requestAnimationFrame);
  }
}

// A new link to the same port differs only in its fragment, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

applyTheme();
setUpWifi();
byId("doctor-again").onclick = loadFindings;
drawWith(
  showDaemon,
  showDevices,
  showSessions,
  showPairing,
  whenChanged(({ prompts }) => [prompts.map(({ id }) => id), Math.floor(Date.now() / HISTORY_MS)], loadHistory),
  whenChanged(
    (it) => [it.daemon_state, it.pause, it.hook, it.problems, it.awaited, it.devices.map(({ id, connected }) => [id, connected])],
    loadFindings,
  ),
);
keepFresh();
