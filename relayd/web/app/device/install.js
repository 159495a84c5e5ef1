// Installing to the home screen.

import { h } from "../dom.js";
import { redrawSoon } from "../redraw.js";
import { editFragment } from "../route.js";

/** An app added from a browser tab on iOS gets empty storage, and starts from the tab's address. */
export const isIosTab = "standalone" in navigator && navigator.standalone === false;

/** Whether the token is in the address. The user must ask for that, as Share and bookmarks pass it on. */
export let startsFromAddress = false;

/** @param {string | null} token */
export function putInAddress(token) {
  startsFromAddress = token !== null;
  editFragment({ token });
}

/** The browser's own install dialog, if it offers one. @type {(() => void) | undefined} */
export let install;

export function offerInstall() {
  document.head.append(h("link", { rel: "manifest", href: isIosTab ? "ios.webmanifest" : "app.webmanifest" }));
  addEventListener("beforeinstallprompt", (event) => {
    install = () => {
      install = undefined;
      /** @type {Event & {prompt(): void}} */ (event).prompt();
      redrawSoon();
    };
    redrawSoon();
  });
}
