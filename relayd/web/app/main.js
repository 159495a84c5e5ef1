// Connects, and draws whichever surface applies: the gate, the HUD or the page.

import { offerInstall } from "./device/install.js";
import { applyTheme, applyWakeLock } from "./device/screen.js";
import { h, setChildren } from "./dom.js";
import { hasRestFailed, loadRest, loadVoice, rest, withRest } from "./later.js";
import { stayConnected } from "./link/connection.js";
import { isLockedOut, openPrompts, state } from "./model/state.js";
import { drawWith, redraw, redrawSoon } from "./redraw.js";
import { editFragment, fragmentValue } from "./route.js";
import { changeSettings, settings } from "./storage.js";
import { Page } from "./views/page.js";

stayConnected();

const root = document.body.appendChild(h("div", { class: "root" }));
const page = new Page();
/** @type {ReturnType<import("./later.js").Rest["gate"]> | undefined} */
let gate;
/** @type {import("./hud/hud.js").Hud | undefined} */
let hud;
let clock = 0;

const unlocked = () => (settings.hud && hud) || page;
withRest((it) => ([gate, hud] = [it.gate(), new it.Hud()]));

function needsRest() {
  const hasPlan = openPrompts().some(({ request }) => request.kind === "plan");
  return isLockedOut() || settings.hud || hasPlan || fragmentValue("session") !== null;
}

function drawSurface() {
  if (fragmentValue("hud") !== null) {
    changeSettings({ hud: true });
    editFragment({ hud: null });
  }
  applyTheme();
  if (needsRest() && !rest && !hasRestFailed) return loadRest();
  if (state.isCaughtUp || !["connecting", "live"].includes(state.link)) loadRest();
  if (rest && state.isCaughtUp && state.voice.length > 0) loadVoice();

  const surface = (isLockedOut() && gate) || unlocked();
  if (isLockedOut()) document.querySelector("dialog")?.close();
  // So that no part of the app keeps what a revoked device has shown.
  if (surface === gate && !gate.element.isConnected) for (const left of [page, hud]) left?.update();
  // A second tap on "Leave HUD mode" must not land on a card that was read before.
  if (!surface.element.isConnected) unlocked().unsettle();
  setChildren(root, [surface.element]);
  surface.update();
  clearTimeout(clock);
  // For the time that each prompt has waited, and has left.
  if (state.prompts.size > 0) clock = setTimeout(redrawSoon, 1000);
}

drawWith(drawSurface);
addEventListener("keydown", (event) => isLockedOut() || unlocked().handleKey(event));
for (const change of ["scroll", "resize", "popstate", "hashchange", "toggle"])
  addEventListener(change, redrawSoon, true);
// A turned phone, or a keyboard that closes, has moved everything before any redraw could see it.
addEventListener("resize", () => unlocked().unsettle());
for (const change of ["scroll", "resize"]) window.visualViewport?.addEventListener(change, redrawSoon);
document.addEventListener("visibilitychange", () => {
  applyWakeLock();
  unlocked().unsettle();
  redraw();
});
applyWakeLock();
offerInstall();
