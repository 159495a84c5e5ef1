// A box that scrolls if its content is long, with a bar that turns its pages and says how much has been seen.

import { button, enable, h, setAttribute, setText, show } from "../dom.js";
import { icon } from "../icons.js";
import { PAGE_OVERLAP_PX, SeenTracker } from "./seen-tracker.js";

export class ScrollBox {
  #words = h("span");
  #bar = button(
    { class: "read-on", "aria-keyshortcuts": "n", "data-key": "n" },
    () => this.#turnPage(),
    icon("down"),
    icon("check"),
    this.#words,
  );
  #box;

  /** @param {HTMLElement} content @param {string} label */
  constructor(content, label) {
    this.seen = new SeenTracker(content);
    this.#box = h("div", { class: "reader-box", role: "group", "aria-label": label }, content);
    this.element = h("div", { class: "reader" }, this.#box, this.#bar);
  }

  layOut() {
    const isLong = this.#box.scrollHeight > this.#box.clientHeight + 1;
    setAttribute(this.#box, "tabindex", isLong && "0");
    show(this.#bar, isLong);
  }

  measure() {
    this.seen.measure();
    const { isComplete, share } = this.seen;
    setText(this.#words, isComplete ? "You have seen all of it" : "Read on to allow");
    enable(this.#bar, !isComplete);
    this.#bar.style.setProperty("--share", share.toFixed(3));
  }

  #turnPage() {
    this.element.scrollIntoView({ block: "nearest" });
    this.#box.scrollTop = this.seen.firstUnseen - PAGE_OVERLAP_PX;
  }
}
