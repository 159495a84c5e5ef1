// The app outside HUD mode: a bar, the inbox, the sessions, one session's page, and the reader.

import { cardOf } from "../cards/card.js";
import { unsentWords } from "../cards/unsent.js";
import { button, h, setAttribute, setText, show } from "../dom.js";
import { handBackFromEndedSessions } from "../follow-ups.js";
import { icon } from "../icons.js";
import { LINKS, NEEDS_FIXING, UNREACHABLE, problemsInWords, titleOf, whereOf } from "../labels.js";
import { deferred, hasLoadFailed, voice, withDeferred } from "../lazy-load.js";
import { connect } from "../link/connection.js";
import { openPrompts, promptsOf, readableSession, state } from "../model/state.js";
import { resume } from "../model/updates.js";
import { redraw } from "../redraw.js";
import { closePage, editFragment, fragmentValue, goBack } from "../route.js";
import { inbox } from "./inbox.js";
import { noticeStrip } from "./notice-strip.js";
import { sessionLists } from "./sessions.js";

/** @import { Card } from "../cards/card.js" */
/** @import { Prompt } from "../model/state.js" */
/** @import { Reading } from "./reader.js" */

/** @type {Partial<Record<import("../model/state.js").Link, [words: string, remedy: string]>>} */
const BANNERS = {
  reconnecting: ["Reconnecting. What you see may be out of date.", "Retry"],
  unreachable: [UNREACHABLE, "Retry"],
  other_tab: ["Clairvoyant is live in another tab.", "Use here"],
};
const CONTACT_LOST = "Cannot reach your computer. Your sessions are hidden until it is back.";

export class Page {
  #inbox = inbox();
  #sessions = sessionLists();
  #firstNotice = noticeStrip();
  #unsent = unsentWords();
  #strips = h("div", {}, this.#firstNotice.element, this.#unsent.element);
  /** @type {import("./session.js").SessionPage | undefined} */
  #session;
  /** @type {import("./reader.js").Reader | undefined} */
  #reader;
  /** Parts that need only to be told of each redraw. @type {{update(): void}[]} */
  #extras = [];
  #openSettings = () => {};
  #link = h("span", { class: "link", role: "status" });
  #count = h("span", { class: "count" });
  #home = button({ class: "row to-inbox" }, goBack, icon("inbox"), h("b", {}, "Needs you"), this.#count);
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
  /** What has the whole screen. @type {Reading | undefined} */
  #read;
  /** The prompts that were open when a link led to one that was not. @type {Prompt[] | undefined} */
  #openAtStaleLink;

  constructor() {
    withDeferred(({ alerts, moveOffer, Reader, SessionPage, settingsSheet }) => {
      const [notices, settings] = [[moveOffer(), alerts(true)], settingsSheet()];
      this.#session = new SessionPage();
      this.#extras = [...notices, settings];
      this.#openSettings = settings.open;
      this.#side.append(...notices.map((it) => it.element));
      this.#main.append(this.#session.element);
      this.#reader = new Reader();
      this.element.append(this.#reader.element, settings.element);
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
    const isRouted = !fragmentValue("prompt") && this.#session !== undefined;
    const [openId, readId] = isRouted ? [fragmentValue("session"), fragmentValue("read")] : [null, null];
    const prompt = state.prompts.get(readId ?? "");
    const work = deferred?.workPage(readId, readableSession(openId));
    const read = prompt ? readingOf(prompt) : work;
    if (readId && !read && state.isCaughtUp) return closePage("read");
    const hasNavigated = openId !== this.#openId || read?.body !== this.#read?.body;
    const shown = prompt ? [prompt] : work ? [] : promptsOf(openId);
    [this.#cards, this.#openId, this.#read] = [shown.map(cardOf), openId, read];
    const isNews = (/** @type {Prompt} */ it) => !this.#openAtStaleLink?.includes(it);
    if (hasNavigated || openPrompts().some(isNews)) this.#openAtStaleLink = undefined;

    for (const card of this.#cards) card.inputGuard.beforeRedraw();
    const story = openId && !read ? this.#session?.story : undefined;
    story?.notePlace();
    this.#layOut();
    story?.keepPlace();
    this.#reader?.keepPlace();
    this.#followPromptLink();
    for (const card of this.#cards) card.refresh();

    if (read && hasNavigated) read.body.focus({ preventScroll: true });
    // The focus rests on the heading and not on the next card, which a second press of the key would answer unread.
    else if (hasNavigated || (focused && !this.#cards.includes(focused))) (openId ? this.#session : this.#inbox)?.focus();
  }

  #layOut() {
    const [openId, read] = [this.#openId, this.#read];
    const cards = read ? [] : this.#cards.map((card) => card.element);
    const [words, remedy] = this.#notice();
    const [isPaused, problems] = [state.paused && state.link === "live", problemsInWords()];
    setAttribute(this.element, "data-view", read ? "reader" : openId ? "session" : "home");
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
    handBackFromEndedSessions();
    this.#unsent.update();
    // The strips hold half-typed words, so only a device that the daemon has let in shows them.
    show(this.#strips, resume !== undefined);
    for (const extra of this.#extras) extra.update();
    show(this.#main, !read);
    if (this.#reader) show(this.#reader.element, Boolean(read));
    this.#reader?.update(read, openPrompts().filter((it) => cardOf(it).element !== read?.body).length);
    show(this.#inbox.element, !openId);
    if (this.#session) show(this.#session.element, Boolean(openId));
    if (openId) this.#session?.update(readableSession(openId) ?? state.absent.get(openId), cards);
    else this.#inbox.update(cards);
    this.#sessions.update(openId);
    // After a lock-out, empty the hidden view too.
    if (!resume && openId) this.#inbox.update([]);
    if (!resume && !openId) this.#session?.update(undefined, []);
    for (const card of this.#cards) card.layOut(Boolean(read));
    voice?.layOut(this.element, openId);
  }

  /** `#prompt=ID` brings that card into view. */
  #followPromptLink() {
    const id = fragmentValue("prompt");
    const prompt = state.prompts.get(id ?? "");
    if (!id || !(prompt || (state.link === "live" && state.isCaughtUp))) return;
    editFragment({ prompt: null, session: null, read: null });
    this.element.querySelector("dialog")?.close();
    this.#openAtStaleLink = prompt ? undefined : openPrompts();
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
    if (this.#openAtStaleLink) return ["That prompt is no longer open.", "OK", () => (this.#openAtStaleLink = undefined)];
    return ["", ""];
  }

  #remedyBanner() {
    const [, , action] = this.#notice();
    action?.();
    redraw();
  }
}

/** @param {Prompt} prompt @returns {Reading} */
function readingOf(prompt) {
  const { request } = prompt;
  return { body: cardOf(prompt).element, title: titleOf(request), detail: whereOf(request), session: request.session };
}
