// Connects, and draws whichever surface applies: the pairing page, the HUD or the main page.

import { offerInstall } from "./device/install.js";
import { applyTheme, applyWakeLock } from "./device/screen.js";
import { h, setChildren } from "./dom.js";
import { deferred, hasLoadFailed, hudMode, loadDeferred, loadHudMode, loadVoice, withDeferred } from "./lazy-load.js";
import { stayConnected } from "./link/connection.js";
import { isLockedOut, openPrompts, state } from "./model/state.js";
import { drawWith, redraw, redrawSoon } from "./redraw.js";
import { editFragment, fragmentValue } from "./route.js";
import { changeSettings, followStorage, settings } from "./storage.js";
import { Page } from "./views/page.js";

const AGE_REDRAW_MS = 30_000;

stayConnected();
followStorage(redrawSoon);

const root = document.body.appendChild(h("div", { class: "root" }));
const page = new Page();
/** @type {ReturnType<import("./lazy-load.js").Deferred["pairingPage"]> | undefined} */
let pairing;
/** @type {import("./hud/hud.js").Hud | undefined} */
let hud;
let clock = 0;

const pairedView = () => (settings.hud && hud ? hud : page);
withDeferred((it) => (pairing = it.pairingPage()));

function needsDeferred() {
  const hasMarkdown = openPrompts().some(({ request }) => request.kind === "plan" || request.kind === "question");
  return isLockedOut() || settings.hud || hasMarkdown || (fragmentValue("session") ?? fragmentValue("read")) !== null;
}

function drawSurface() {
  if (fragmentValue("hud") !== null) {
    changeSettings({ hud: true });
    editFragment({ hud: null });
  }
  applyTheme();
  if (needsDeferred() && !deferred && !hasLoadFailed) return loadDeferred();
  if (settings.hud && !hudMode && !hasLoadFailed) return loadHudMode();
  if (hudMode) hud ??= new hudMode.Hud();
  if (state.isCaughtUp || !["connecting", "live"].includes(state.link)) loadDeferred();
  if (deferred && state.isCaughtUp && state.voice.length > 0) loadVoice();

  const surface = isLockedOut() && pairing ? pairing : pairedView();
  if (isLockedOut()) document.querySelector("dialog")?.close();
  // Empty the page and the HUD as they are hidden, so that neither keeps what a revoked device has shown.
  if (surface === pairing && !pairing.element.isConnected) for (const left of [page, hud]) left?.update();
  // A second tap on "Leave HUD mode" must not land on a card that was read before.
  if (!surface.element.isConnected) pairedView().restartGuards();
  setChildren(root, [surface.element]);
  surface.update();
  clearTimeout(clock);
  // Update how long each prompt has waited and has left, and how long ago each turn ended.
  const showsSeconds = state.prompts.size > 0 || state.sessions.get(fragmentValue("session") ?? "")?.facts?.turnBeganAt;
  if (state.sessions.size + state.recent.size > 0) clock = setTimeout(redrawSoon, showsSeconds ? 1000 : AGE_REDRAW_MS);
}

drawWith(drawSurface);
addEventListener("keydown", (event) => {
  if (!isLockedOut()) pairedView().handleKey(event);
});
for (const change of ["scroll", "resize", "popstate", "hashchange", "toggle"])
  addEventListener(change, redrawSoon, true);
// A turned phone, or a keyboard that closes, has moved everything before any redraw could see it.
addEventListener("resize", () => pairedView().restartGuards());
for (const change of ["scroll", "resize"]) window.visualViewport?.addEventListener(change, redrawSoon);
document.addEventListener("visibilitychange", () => {
  applyWakeLock();
  pairedView().restartGuards();
  redraw();
});
applyWakeLock();
offerInstall();
