// The screen's colours, and keeping it on.

import { setAttribute } from "../dom.js";
import { settings } from "../storage.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", applyTheme);

/** @type {Promise<WakeLockSentinel | undefined> | undefined} */
let wakeLock;

export function applyTheme() {
  const root = document.documentElement;
  const system = prefersDark.matches ? "dark" : "light";
  const theme = settings.hud ? "hud" : settings.theme === "system" ? system : settings.theme;
  if (root.dataset.theme === theme) return;
  root.dataset.theme = theme;
  const bar = document.querySelector("meta[name=theme-color]");
  if (bar) setAttribute(bar, "content", getComputedStyle(root).getPropertyValue("--page").trim());
}

/** The browser lets go of the lock whenever the page is hidden, so call this on its return too. */
export function applyWakeLock() {
  void wakeLock?.then((lock) => lock?.release());
  wakeLock =
    settings.awake && !document.hidden ? navigator.wakeLock?.request("screen").catch(() => undefined) : undefined;
}
