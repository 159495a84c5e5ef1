// Long content on the whole screen, in the page's own scroll. Each content keeps its place.

import { button, h, screenReaderText, setChildren, setText, show, viewsOf } from "../dom.js";
import { icon } from "../icons.js";
import { LINKS } from "../labels.js";
import { state } from "../model/state.js";
import { goBack, openSession } from "../route.js";

/**
 * @typedef {object} Reading
 * @property {HTMLElement} body
 * @property {string} title
 * @property {string} detail
 * @property {string} [session]
 */

/** What begins or ends a line of text, however it wraps. */
const LANDMARKS = ".content > *, .diff > *, .break, .prose > *, li, tr, dl > div, .output";

/** A place is a share of the way from one landmark to the next, as pixels mean nothing once lines wrap anew. */
const placeIn = viewsOf(() => ({ landmark: -1, share: 0 }));

export class Reader {
  #title = h("h2", { tabindex: "-1" });
  #detail = h("p", { class: "state" });
  #waiting = h("span", { class: "count" });
  #toSession = button({ class: "quiet to-session" }, () => openSession(this.#reading?.session ?? ""), "Session");
  #bar = h(
    "header",
    {},
    button({ class: "quiet back" }, goBack, icon("back"), screenReaderText("Back"), this.#waiting),
    h("div", {}, this.#title, this.#detail),
    this.#toSession,
  );
  #body = h("div", { class: "reader-body" });
  element = h("main", { class: "reader", hidden: true }, this.#bar, this.#body);
  /** @type {Reading | undefined} */
  #reading;
  /** The page's width when the place was last noted, or 0 if the body is new. */
  #width = 0;

  constructor() {
    history.scrollRestoration = "manual";
  }

  /** @param {Reading | undefined} reading @param {number} waiting How many other prompts are open. */
  update(reading, waiting) {
    if (reading?.body !== this.#reading?.body) this.#width = 0;
    this.#reading = reading;
    setText(this.#title, reading?.title ?? "");
    setText(this.#detail, (state.link === "live" ? reading?.detail : LINKS[state.link]) ?? "");
    show(this.#toSession, reading?.session !== undefined);
    setText(this.#waiting, String(waiting || ""));
    setChildren(this.#body, reading ? [reading.body] : []);
  }

  /** Call it after each redraw. It notes the place, or goes back to it if the lines have wrapped anew. */
  keepPlace() {
    if (!this.#reading) return;
    const { body } = this.#reading;
    const [place, landmarks] = [placeIn(body), body.querySelectorAll(LANDMARKS)];
    const topOf = (/** @type {number} */ index) =>
      landmarks[index]?.getBoundingClientRect().top ?? body.getBoundingClientRect().bottom;
    const line = this.#bar.offsetHeight;
    if (this.#width === document.documentElement.clientWidth) {
      let [above, below] = [-1, landmarks.length];
      while (below - above > 1) {
        const middle = (above + below) >> 1;
        if (topOf(middle) <= line) above = middle;
        else below = middle;
      }
      place.landmark = above;
      place.share = (line - topOf(above)) / (topOf(below) - topOf(above) || 1);
    } else if (place.landmark < 0) {
      scrollTo(0, 0);
    } else {
      const [top, next] = [topOf(place.landmark), topOf(place.landmark + 1)];
      scrollBy(0, top + place.share * (next - top) - line);
    }
    this.#width = document.documentElement.clientWidth;
  }
}
