// The app outside HUD mode: a bar, the inbox, the sessions, and one session's page.

import { cardOf } from "../cards/card.js";
import { unsentWords } from "../cards/unsent.js";
import { button, h, setAttribute, setText, show } from "../dom.js";
import { icon } from "../icons.js";
import { LINKS, NEEDS_FIXING, UNREACHABLE, problemsInWords } from "../labels.js";
import { deferred, hasLoadFailed, voice, withDeferred } from "../lazy-load.js";
import { connect } from "../link/connection.js";
import { openPrompts, promptsOf, state } from "../model/state.js";
import { resume } from "../model/updates.js";
import { redraw } from "../redraw.js";
import { editFragment, fragmentValue, goHome } from "../route.js";
import { inbox } from "./inbox.js";
import { noticeStrip } from "./notice-strip.js";
import { sessionList } from "./sessions.js";

/** @import { Card } from "../cards/card.js" */

/** @type {Partial<Record<import("../model/state.js").Link, [words: string, remedy: string]>>} */
const BANNERS = {
  reconnecting: ["Reconnecting. What you see may be out of date.", "Retry"],
  unreachable: [UNREACHABLE, "Retry"],
  other_tab: ["Clairvoyant is live in another tab.", "Use here"],
};
const CONTACT_LOST = "Cannot reach your computer. Your sessions are hidden until it is back.";

export class Page {
  #inbox = inbox();
  #sessions = sessionList();
  #firstNotice = noticeStrip();
  #unsent = unsentWords();
  #strips = h("div", {}, this.#firstNotice.element, this.#unsent.element);
  /** @type {import("./session.js").SessionPage | undefined} */
  #session;
  /** Parts that need only to be told of each redraw. @type {{update(): void}[]} */
  #extras = [];
  #openSettings = () => {};
  #link = h("span", { class: "link", role: "status" });
  #count = h("span", { class: "count" });
  #home = button({ class: "row to-inbox" }, goHome, icon("inbox"), h("b", {}, "Needs you"), this.#count);
  #bannerWords = h("span");
  #remedy = button({ class: "quiet" }, () => this.#remedyBanner());
  #banner = h("aside", { class: "banner", "aria-label": "Notice" }, this.#bannerWords, this.#remedy);
  #problems = h("p", { class: "banner problems", role: "alert" });
  #side = h("div", { class: "side" }, this.#home, this.#sessions.element);
  #main = h("main", {}, h("div", { class: "home" }, this.#inbox.element, this.#side));
  element = h(
    "div",
    { class: "page" },
    h(
      "header",
      { class: "bar" },
      icon("eye"),
      h("h1", {}, "Clairvoyant"),
      this.#link,
      button(
        { class: "quiet square", "aria-label": "Settings" },
        () => withDeferred(() => this.#openSettings()),
        icon("settings"),
      ),
    ),
    this.#banner,
    this.#problems,
    this.#strips,
    this.#main,
  );
  /** @type {Card[]} */
  #cards = [];
  /** @type {string | null} */
  #openId = null;
  #isLinkStale = false;

  constructor() {
    withDeferred(({ alerts, moveOffer, SessionPage, settingsSheet }) => {
      const [notices, settings] = [[moveOffer(), alerts(true)], settingsSheet()];
      this.#session = new SessionPage();
      this.#extras = [...notices, settings];
      this.#openSettings = settings.open;
      this.#side.append(...notices.map((it) => it.element));
      this.#main.append(this.#session.element);
      this.element.append(settings.element);
      settings.element.addEventListener("close", () => {
        this.restartGuards();
        redraw();
      });
    });
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    deferred?.handleKey(event, this.#openSettings);
  }

  /** Call it when the user's eyes come back to the page. */
  restartGuards() {
    for (const card of this.#cards) card.inputGuard.restart();
  }

  update() {
    const focused = this.#cards.find((card) => card.element.contains(document.activeElement));
    const openId = fragmentValue("prompt") || !this.#session ? null : fragmentValue("session");
    const hasNavigated = openId !== this.#openId;
    [this.#cards, this.#openId] = [promptsOf(openId).map(cardOf), openId];

    for (const card of this.#cards) card.inputGuard.beforeRedraw();
    if (openId) this.#session?.story.notePlace();
    this.#layOut();
    if (openId) this.#session?.story.keepPlace();
    this.#followPromptLink();
    for (const card of this.#cards) card.refresh();

    // The focus rests on the heading and not on the next card, which a second press of the key would answer unread.
    if (hasNavigated || (focused && !this.#cards.includes(focused))) (openId ? this.#session : this.#inbox)?.focus();
  }

  #layOut() {
    const [openId, cards] = [this.#openId, this.#cards.map((card) => card.element)];
    const [words, remedy] = this.#notice();
    const [isPaused, problems] = [state.paused && state.link === "live", problemsInWords()];
    setAttribute(this.element, "data-view", openId ? "session" : "home");
    setAttribute(this.element, "data-link", isPaused ? "paused" : state.link);
    setAttribute(this.#link, "data-alarm", problems !== "");
    setText(this.#link, isPaused ? "Paused" : problems ? NEEDS_FIXING : (LINKS[state.link] ?? ""));
    setText(this.#problems, problems);
    show(this.#banner, words !== "");
    setText(this.#bannerWords, words);
    setText(this.#remedy, remedy);
    setText(this.#count, String(openPrompts().length || ""));
    setAttribute(this.#home, "aria-current", !openId && "page");

    this.#firstNotice.update();
    this.#unsent.update();
    // The strips hold half-typed words, so only a device that the daemon has let in shows them.
    show(this.#strips, resume !== undefined);
    this.#sessions.update(openId);
    for (const extra of this.#extras) extra.update();
    show(this.#inbox.element, !openId);
    if (this.#session) show(this.#session.element, Boolean(openId));
    if (openId) this.#session?.update(state.sessions.get(openId) ?? state.absent.get(openId), cards);
    else this.#inbox.update(cards);
    // After a lock-out, empty the hidden view too.
    if (!resume && openId) this.#inbox.update([]);
    if (!resume && !openId) this.#session?.update(undefined, []);
    for (const card of this.#cards) card.layOut();
    voice?.layOut(this.element, openId);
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

  /** What the banner says, and its button. @returns {[words: string, remedy: string, action?: () => void]} */
  #notice() {
    const banner = BANNERS[state.link];
    if (banner && state.link !== "other_tab") {
      if (state.outage) return [state.outage, "Retry", connect];
      if (state.isContactLost) return [CONTACT_LOST, "Retry", connect];
    }
    if (banner) return [...banner, connect];
    if (hasLoadFailed) return ["Part of the app did not load.", "Reload", () => location.reload()];
    if (this.#isLinkStale) return ["That prompt is no longer open.", "OK", () => (this.#isLinkStale = false)];
    return ["", ""];
  }

  #remedyBanner() {
    const [, , action] = this.#notice();
    action?.();
    redraw();
  }
}
