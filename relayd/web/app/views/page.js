// The app outside HUD mode: a bar, the inbox, the sessions, and one session's page.

import { cardOf } from "../cards/card.js";
import { LINKS } from "../cards/words.js";
import { button, h, setAttribute, setText, show } from "../dom.js";
import { icon } from "../icons.js";
import { connect } from "../link/connection.js";
import { openPrompts, state } from "../model/state.js";
import { redraw } from "../redraw.js";
import { editFragment, fragmentValue, goHome } from "../route.js";
import { alerts } from "./alerts.js";
import { inbox } from "./inbox.js";
import { handleKey } from "./keys.js";
import { moveOffer } from "./move.js";
import { SessionPage } from "./session.js";
import { sessionList } from "./sessions.js";
import { settingsSheet } from "./settings.js";

/** @import { Card } from "../cards/card.js" */

/** @type {Partial<Record<import("../model/state.js").Link, [words: string, remedy: string]>>} */
const BANNERS = {
  reconnecting: ["Reconnecting. What you see may be out of date.", "Retry"],
  unreachable: ["Cannot reach your computer. Is it awake, and on this network?", "Retry"],
  other_tab: ["Clairvoyant is live in another tab.", "Use here"],
};

export class Page {
  #inbox = inbox();
  #sessions = sessionList();
  #move = moveOffer();
  #alerts = alerts(true);
  #session = new SessionPage();
  #settings = settingsSheet();
  #link = h("span", { class: "link", role: "status" });
  #count = h("span", { class: "count" });
  #home = button({ class: "row to-inbox" }, goHome, icon("inbox"), h("b", {}, "Needs you"), this.#count);
  #bannerWords = h("span");
  #remedy = button({ class: "quiet" }, () => this.#remedyBanner());
  #banner = h("aside", { class: "banner", "aria-label": "Notice" }, this.#bannerWords, this.#remedy);
  element = h(
    "div",
    { class: "page" },
    h(
      "header",
      { class: "bar" },
      icon("eye"),
      h("h1", {}, "Clairvoyant"),
      this.#link,
      button({ class: "quiet square", "aria-label": "Settings" }, this.#settings.open, icon("settings")),
    ),
    this.#banner,
    h(
      "main",
      {},
      h("div", { class: "home" }, this.#inbox.element, h("div", { class: "side" }, this.#home, this.#sessions.element, this.#move.element, this.#alerts.element)),
      this.#session.element,
    ),
    this.#settings.element,
  );
  /** @type {Card[]} */
  #cards = [];
  /** @type {string | null} */
  #openId = null;
  #isLinkStale = false;

  constructor() {
    this.#settings.element.addEventListener("close", () => {
      this.unsettle();
      redraw();
    });
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    handleKey(event, this.#settings.open);
  }

  /** For when the user's eyes come back to the page. */
  unsettle() {
    for (const card of this.#cards) card.steadiness.unsettle();
  }

  update() {
    const focusedAt = this.#cards.findIndex((card) => card.element.contains(document.activeElement));
    const focused = this.#cards[focusedAt];
    const openId = fragmentValue("prompt") ? null : fragmentValue("session");
    const hasNavigated = openId !== this.#openId;
    const prompts = [...state.prompts.values()].filter(({ request }) => !openId || request.session === openId);
    [this.#cards, this.#openId] = [prompts.map(cardOf), openId];

    for (const card of this.#cards) card.steadiness.beforeRedraw();
    if (openId) this.#session.story.notePlace();
    this.#layOut();
    if (openId) this.#session.story.keepPlace();
    this.#followPromptLink();
    for (const card of this.#cards) card.refresh();

    if (hasNavigated) (openId ? this.#session : this.#inbox).focus();
    // The focus rests on the heading and not on the next card, which a second press of the key would answer unread.
    else if (focused && !this.#cards.includes(focused)) (openId ? this.#session : this.#inbox).focus();
  }

  #layOut() {
    const [openId, cards] = [this.#openId, this.#cards.map((card) => card.element)];
    const [words, remedy] =
      BANNERS[state.link] ?? (this.#isLinkStale ? ["That prompt is no longer open.", "OK"] : ["", ""]);
    setAttribute(this.element, "data-view", openId ? "session" : "home");
    setAttribute(this.element, "data-link", state.paused && state.link === "live" ? "paused" : state.link);
    setText(this.#link, state.paused && state.link === "live" ? "Paused" : (LINKS[state.link] ?? ""));
    show(this.#banner, words !== "");
    setText(this.#bannerWords, words);
    setText(this.#remedy, remedy);
    setText(this.#count, String(openPrompts().length || ""));
    setAttribute(this.#home, "aria-current", !openId && "page");

    this.#sessions.update(openId);
    this.#move.update();
    this.#alerts.update();
    this.#settings.update();
    show(this.#inbox.element, !openId);
    show(this.#session.element, Boolean(openId));
    if (openId) this.#session.update(state.sessions.get(openId), cards);
    else this.#inbox.update(cards);
    for (const card of this.#cards) card.layOut();
  }

  /** `#prompt=ID` brings that card into view. */
  #followPromptLink() {
    const id = fragmentValue("prompt");
    const prompt = state.prompts.get(id ?? "");
    if (!id || !(prompt || (state.link === "live" && state.isCaughtUp))) return;
    editFragment({ prompt: null, session: null });
    this.#isLinkStale = !prompt;
    this.#layOut();
    if (!prompt) return;
    const { element } = cardOf(prompt);
    element.scrollIntoView({ block: "start" });
    queueMicrotask(() => element.focus({ preventScroll: true }));
  }

  #remedyBanner() {
    if (state.link === "live") this.#isLinkStale = false;
    else connect();
    redraw();
  }
}
