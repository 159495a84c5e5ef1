// Tells the daemon while the user is looking at this page, so that it pushes no alert meanwhile.

import { send } from "../link/connection.js";
import { settings } from "../storage.js";
import { closeNotifications } from "./push.js";

const REPEAT_MS = 10_000;
/** A tab that was left open on a desk must not silence the phone. */
const UNATTENDED_MS = 120_000;

let lastTouch = Date.now();
let wasInView = false;
let repeat = 0;

export function reportView() {
  clearTimeout(repeat);
  const visible = !document.hidden && (settings.hud || Date.now() - lastTouch < UNATTENDED_MS);
  if (visible || wasInView) void send({ type: "visibility", visible });
  wasInView = visible;
  if (!visible) return;
  void closeNotifications();
  repeat = setTimeout(reportView, REPEAT_MS);
}

for (const type of ["pointerdown", "keydown", "wheel", "visibilitychange"]) {
  const note = () => {
    lastTouch = Date.now();
    if (wasInView === document.hidden) reportView();
  };
  document.addEventListener(type, note, { capture: true, passive: true });
}
