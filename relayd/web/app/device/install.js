// Installing to the home screen.

import { h } from "../dom.js";
import { redrawSoon } from "../redraw.js";

/**
 * True in a browser tab on iOS. An app added from there gets empty storage, and starts from the tab's address. So the
 * token stays in that address, and the manifest names no other.
 */
export const startsFromAddress = "standalone" in navigator && navigator.standalone === false;

/** The browser's own install dialog, if it offers one. @type {(() => void) | undefined} */
export let install;

export function offerInstall() {
  document.head.append(h("link", { rel: "manifest", href: startsFromAddress ? "ios.webmanifest" : "app.webmanifest" }));
  addEventListener("beforeinstallprompt", (event) => {
    install = () => {
      install = undefined;
      /** @type {Event & {prompt(): void}} */ (event).prompt();
      redrawSoon();
    };
    redrawSoon();
  });
}
