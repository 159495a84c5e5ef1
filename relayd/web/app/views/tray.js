// The strips above the cards: the first notice, and unsent words. They never cover a card, and look like none.

import { Steadiness } from "../cards/steadiness.js";
import { unsentWords } from "../cards/unsent.js";
import { button, h, setText, show } from "../dom.js";
import { dismiss, sendPhoto, titleOfNotice } from "../model/notices.js";
import { state } from "../model/state.js";

/** @import { Notice } from "../model/state.js" */

export function tray() {
  const strips = [firstNotice(), unsentWords()];
  const elements = strips.map((strip) => strip.element);
  return { element: h("div", {}, elements), update: () => strips.forEach((strip) => strip.update()) };
}

function firstNotice() {
  /** @type {Notice | undefined} */
  let shown;
  /** The request that the camera was opened for. @type {Notice | undefined} */
  let posing;
  const [title, words] = [h("b"), h("p", { tabindex: "0", dir: "auto" })];
  const camera = h("input", { type: "file", accept: "image/*", capture: "environment", hidden: true });
  const openCamera = () => {
    posing = shown;
    camera.click();
  };
  const take = button({ class: "quiet" }, openCamera, "Take photo");
  const close = button({ class: "quiet" }, () => shown && dismiss(shown));
  const element = h("aside", { class: "tray", "aria-label": "Messages" }, title, take, close, words, camera);
  const steadiness = new Steadiness(element);

  const guard = (/** @type {MouseEvent} */ click) =>
    click.target !== camera && !steadiness.takes(click) && click.stopPropagation();
  element.addEventListener("click", guard, true);
  camera.addEventListener("change", () => {
    const file = camera.files?.[0];
    if (posing && file) void sendPhoto(posing, file);
    camera.value = "";
  });

  const update = () => {
    const [first, count] = [state.notices.at(0), state.notices.length];
    if (first !== shown) steadiness.unsettle();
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
