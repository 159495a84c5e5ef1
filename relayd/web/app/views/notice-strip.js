// The first notice, in a strip above the cards. It never covers a card, and does not look like one.

import { InputGuard } from "../cards/input-guard.js";
import { sendPhoto } from "../device/camera.js";
import { button, h, setText, show } from "../dom.js";
import { dismiss, titleOfNotice } from "../model/notices.js";
import { state } from "../model/state.js";
import { redraw } from "../redraw.js";

/** @import { Notice } from "../model/state.js" */

export function noticeStrip() {
  /** @type {Notice | undefined} */
  let shown;
  /** The request that the camera was opened for. @type {Notice | undefined} */
  let photoRequest;
  const [title, words] = [h("b"), h("p", { tabindex: "0", dir: "auto" })];
  const camera = h("input", { type: "file", accept: "image/*", capture: "environment", hidden: true });
  const openCamera = () => {
    photoRequest = shown;
    camera.click();
  };
  const take = button({ class: "quiet" }, openCamera, "Take photo");
  const close = button({ class: "quiet" }, () => {
    if (shown) dismiss(shown);
    redraw();
  });
  const element = h("aside", { class: "strip", "aria-label": "Messages" }, title, take, close, words, camera);
  const inputGuard = new InputGuard(element, (target) => target === camera);

  camera.addEventListener("change", () => {
    const file = camera.files?.[0];
    if (photoRequest && file) void sendPhoto(photoRequest, file);
    camera.value = "";
  });

  const update = () => {
    const [first, count] = [state.notices.at(0), state.notices.length];
    if (first !== shown) inputGuard.restart();
    shown = first;
    show(element, Boolean(first));
    if (!first) return;
    setText(title, titleOfNotice(first) + (count > 1 ? ` · 1 of ${count}` : ""));
    setText(words, first.text);
    show(take, first.kind === "photo");
    setText(close, first.kind === "photo" ? "Not now" : "Dismiss");
  };
  return { element, update };
}
