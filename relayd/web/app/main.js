// Connects, and draws whichever surface applies: the gate, the HUD or the page.

import { offerInstall } from "./device/install.js";
import { applyTheme, applyWakeLock, prefersDark } from "./device/screen.js";
import { h, setChildren } from "./dom.js";
import { Hud } from "./hud/hud.js";
import { stayConnected } from "./link/connection.js";
import { isLockedOut, state } from "./model/state.js";
import { drawWith, redraw, redrawSoon } from "./redraw.js";
import { editFragment, fragmentValue } from "./route.js";
import { changeSettings, settings } from "./storage.js";
import { gate } from "./views/gate.js";
import { Page } from "./views/page.js";

stayConnected();

const root = document.body.appendChild(h("div", { class: "root" }));
const [locked, hud, page] = [gate(), new Hud(), new Page()];
const unlocked = () => (settings.hud ? hud : page);
let clock = 0;

drawWith(() => {
  if (fragmentValue("hud") !== null) {
    changeSettings({ hud: true });
    editFragment({ hud: null });
  }
  const surface = isLockedOut() ? locked : unlocked();
  if (isLockedOut()) document.querySelector("dialog")?.close();
  applyTheme();
  setChildren(root, [surface.element]);
  surface.update();
  clearTimeout(clock);
  // For the time that each prompt has waited.
  if (state.prompts.size > 0) clock = setTimeout(redrawSoon, 1000);
});

addEventListener("keydown", (event) => isLockedOut() || unlocked().handleKey(event));
for (const change of ["scroll", "resize", "popstate", "hashchange", "toggle"])
  addEventListener(change, redrawSoon, true);
prefersDark.addEventListener("change", redrawSoon);
document.addEventListener("visibilitychange", () => {
  applyWakeLock();
  unlocked().unsettle();
  redraw();
});
applyWakeLock();
offerInstall();
