// Lets the tab in, then keeps the panels fresh for as long as the command runs.

import { applyTheme } from "../app/device/screen.js";
import { byId } from "../app/dom.js";
import { call, logIn } from "./api.js";
import { showDevices } from "./devices.js";
import { followPairing, setUpPairing } from "./pairing.js";
import { loadFindings, loadHistory, showDaemon, showSessions } from "./reports.js";
import { onStatus, refresh } from "./status.js";
import { explain } from "./widgets.js";
import { setUpWifi } from "./wifi.js";

/** @import { Status } from "./api.js" */

const REFRESH_MS = 1000;
/** A prompt can come and go between two refreshes, so history is also read this often. */
const HISTORY_MS = 5000;

/**
 * Runs `load`, which is costly, only when `summarize` gives something new.
 * @param {(status: Status) => unknown} summarize
 * @param {() => unknown} load
 */
function whenChanged(summarize, load) {
  let last = "";
  return (/** @type {Status} */ status) => {
    const summary = JSON.stringify(summarize(status));
    if (summary !== last) load();
    last = summary;
  };
}

async function run() {
  await logIn();
  setUpPairing(await call("apps"));
  setUpWifi();
  byId("doctor-again").onclick = loadFindings;
  onStatus(
    showDaemon,
    showDevices,
    showSessions,
    followPairing,
    whenChanged(({ prompts }) => [prompts.map(({ id }) => id), Math.floor(Date.now() / HISTORY_MS)], loadHistory),
    whenChanged((it) => [!it.daemon, it.pause, it.locked_out, it.devices.map(({ connected }) => connected)], loadFindings),
  );
  byId("panels").hidden = false;
  for (;;) {
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    // A hidden tab gets no frames, and so asks nothing.
    await new Promise(requestAnimationFrame);
  }
}

// A new link to the same port differs only in its fragment, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

applyTheme();
run().catch((error) => {
  for (const id of ["panels", "daemon", "confirm"]) byId(id).remove();
  byId("closed-reason").textContent = explain(error);
  byId("closed").hidden = false;
});
