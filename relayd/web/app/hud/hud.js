// HUD mode. The arrows move along one track, first through the pages and then through the choices, since many glasses
// have a touchpad with one axis.

import { isCharacter, withoutBareKeys } from "../cards/chords.js";
import { InputGuard } from "../cards/input-guard.js";
import { button, enable, h, isOnScreen, setAttribute, setChildren, setText, show, viewsOf } from "../dom.js";
import {
  LINKS,
  NEEDS_FIXING,
  activityOf,
  backgroundOf,
  problemsInWords,
  progressOf,
  terminalNoticeOf,
  timeLeft,
  waitedFor,
  whereOf,
} from "../labels.js";
import { BurstFilter, SELECTION_MS } from "../model/burst-filter.js";
import { dismiss } from "../model/notices.js";
import { noteActivity } from "../model/prompts.js";
import { canAnswer, openPrompts, state } from "../model/state.js";
import { redraw, redrawSoon } from "../redraw.js";
import { editFragment, fragmentValue } from "../route.js";
import { markRead } from "../unread.js";
import { Story } from "../views/story.js";
import { dropStrayKey, noteTyping } from "../views/typing.js";
import { homeScreen, noticeScreen, promptScreen } from "./screens.js";

/** @import { Prompt } from "../model/state.js" */
/** @import { Choice, Screen } from "./screens.js" */

/** @type {Record<string, number>} */
const ARROWS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };
/** An Enter allows only with this long without input before and after it. */
const QUIET_MS = 600;

/** A page turn keeps this much of the last page, so that a line that was cut in half is seen whole. */
const PAGE_OVERLAP_PX = 48;

/** Where the user was on a screen. `hasSkipped`: they went round to its choices, past pages that they did not turn. */
const placeOn = viewsOf((/** @type {Screen} */ { session }) => ({
  top: session ? Infinity : 0,
  selected: "",
  hasSkipped: false,
}));

export class Hud {
  #title = h("h1");
  #context = h("p");
  #waited = h("span");
  #list = h("div", { class: "choices" });
  #scroller = h("div", { class: "hud-page", tabindex: "0", role: "group", "aria-label": "Page" });
  #story = new Story(this.#scroller);
  #problems = h("p", { class: "problems", role: "alert" });
  #underStory = h("p", { class: "background" });
  #progress = h("p", { class: "verdict", role: "status" });
  #hint = h("span");
  #status = h("span", { role: "status" });
  element = h(
    "main",
    { class: "hud" },
    h("header", {}, this.#title, this.#waited, this.#context),
    this.#problems,
    this.#scroller,
    this.#progress,
    h("footer", {}, this.#hint, this.#status),
  );
  #inputGuard = new InputGuard(this.element, () => !this.#screen.prompt);
  /** From the home screen to the one in view. */
  #screens = [homeScreen()];
  /** @type {Screen | undefined} */
  #drawn;
  /** The buttons of the screen in view, by their choice's id. @type {Map<string, HTMLElement>} */
  #buttons = new Map();
  /** A screen opens with nothing selected, so that a stray Enter decides nothing. */
  #selected = "";
  #selectedAt = 0;
  #burstFilter = new BurstFilter(QUIET_MS, redrawSoon);
  /** Prompts that the user left with Escape do not come up again by themselves. @type {WeakSet<Prompt>} */
  #setAside = new WeakSet();

  get #screen() {
    return this.#screens[this.#screens.length - 1];
  }

  restartGuards() {
    if (this.#screen.prompt) this.#selected = "";
    this.#inputGuard.restart();
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const { key, repeat } = event;
    const { prompt } = this.#screen;
    const isOurs = key in ARROWS || key === "Enter" || key === "Escape";
    if (!isOurs && !isCharacter(event)) return;
    if (isOurs) event.preventDefault();
    if (prompt) noteActivity(prompt);
    const isTyped = dropStrayKey(event) || !isOurs || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
    const counts = !isTyped && (!prompt || this.#inputGuard.isInTime(event));

    if (counts && key === "Enter" && !repeat) this.#enter();
    else this.#burstFilter.note();
    if (counts && key in ARROWS) this.#move(ARROWS[key], repeat);
    if (key === "Escape" && !repeat) this.#goBack();
    if (isTyped) {
      noteTyping(event);
      if (prompt) this.#selected = "";
    }
    redraw();
  }

  update() {
    this.#followPrompts();
    this.#followNotices();
    const screen = this.#screen;
    const { prompt, body } = screen;
    const session = state.sessions.get(screen.session ?? "");
    const isNew = screen !== this.#drawn;
    const progress = prompt ? progressOf(prompt) : "";
    const place = placeOn(screen);
    if (isNew) {
      this.#notePlace();
      [this.#drawn, this.#selected, this.#buttons] = [screen, place.selected, new Map()];
    }
    if (isNew && prompt) this.restartGuards();
    this.#dropStaleSelection();

    if (session) this.#story.notePlace();
    setText(this.#title, screen.title());
    if (prompt) setText(this.#context, prompt.problem ?? whereOf(prompt.request));
    else setText(this.#context, session ? activityOf(session) : "");
    const left = prompt && timeLeft(prompt);
    if (left) setText(this.#waited, `${left} left`);
    else setText(this.#waited, prompt ? waitedFor(prompt) : "");
    // A prompt needs all the room, so there only the footer tells of a problem.
    setText(this.#problems, prompt ? "" : problemsInWords());
    const remarks = session ? [backgroundOf(session.info), terminalNoticeOf(session.info)] : [];
    setText(this.#underStory, remarks.filter(Boolean).join("\n"));
    setText(this.#progress, progress);
    show(this.#scroller, !progress);
    if (session) setChildren(this.#scroller, [this.#story.element, this.#underStory, this.#list]);
    else setChildren(this.#scroller, body ? [body, this.#list] : [this.#list]);
    if (session) this.#story.update(session);
    const choices = screen.choices();
    setChildren(
      this.#list,
      choices.map((choice) => this.#drawChoice(choice)),
    );
    if (isNew) this.#scroller.scrollTop = Math.min(place.top, this.#scroller.scrollHeight);
    if (session && isNew) this.#story.notePlace(true);
    if (session) this.#story.keepPlace();
    if (session && !document.hidden) markRead(session.info);

    if (this.#scroller.scrollTop === 0 && !this.#selected) place.hasSkipped = false;
    for (const choice of choices)
      enable(/** @type {HTMLElement} */ (this.#buttons.get(choice.id)), this.#mayChoose(choice));
    if (!choices.some(({ id }) => id === this.#selected)) this.#selected = "";
    (this.#buttons.get(this.#selected) ?? this.#scroller).focus({ preventScroll: true });
    this.#drawFooter(choices, progress);
  }

  #notePlace() {
    if (!this.#drawn) return;
    const top = this.#drawn.session && this.#story.isAtEnd ? Infinity : this.#scroller.scrollTop;
    Object.assign(placeOn(this.#drawn), { top, selected: this.#selected });
  }

  /** Whether more pages follow the one in view. */
  #hasMorePages() {
    const { body, session } = this.#screen;
    const bottom = (session ? this.#story.element : body)?.getBoundingClientRect().bottom ?? 0;
    return bottom > this.#scroller.getBoundingClientRect().bottom + 1;
  }

  /** Drops the screens of a prompt that has gone, and brings up the one that is next. */
  #followPrompts() {
    const linked = state.prompts.get(fragmentValue("prompt") ?? "");
    if (linked) editFragment({ prompt: null });
    this.#screens = this.#screens.filter(({ prompt }) => !prompt || (!linked && state.prompts.has(prompt.request.id)));
    const next = linked ?? openPrompts().find((prompt) => !this.#setAside.has(prompt));
    if (next && !this.#screen.prompt) this.#screens.push(promptScreen(next));
  }

  /** A notice never takes the place of a prompt. */
  #followNotices() {
    const [first] = state.notices;
    this.#screens = this.#screens.filter(({ notice }) => !notice || notice === first);
    if (first && !this.#screen.prompt && !this.#screen.notice) this.#screens.push(noticeScreen(first));
  }

  /** @param {Choice} choice */
  #drawChoice({ id, label, detail = "", isTicked }) {
    const element =
      this.#buttons.get(id) ??
      withoutBareKeys(button({ class: "choice" }, () => this.#chooseByPointer(id), h("b"), h("small")));
    this.#buttons.set(id, element);
    setText(element.children[0], label);
    setText(element.children[1], detail);
    setAttribute(element, "aria-pressed", isTicked === undefined ? undefined : String(isTicked));
    setAttribute(element, "aria-current", id === this.#selected && "true");
    return element;
  }

  /** @param {Choice[]} choices @param {string} progress */
  #drawFooter(choices, progress) {
    const [isLive, isHome] = [state.link === "live", this.#screens.length === 1];
    const others = isHome ? 0 : openPrompts().filter((it) => it !== this.#screen.prompt).length;
    setText(this.#hint, progress ? "" : this.#nextStep(choices) + (isHome ? "" : " · Esc back"));
    const alarm = isLive ? problemsInWords() && NEEDS_FIXING : (LINKS[state.link] ?? "");
    setText(this.#status, alarm || (others > 0 ? `${others} more` : ""));
    setAttribute(this.#status, "data-alarm", alarm !== "");
  }

  /** @param {Choice[]} choices */
  #nextStep(choices) {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const selected = choices.find(({ id }) => id === this.#selected);
    if (!selected && placeOn(this.#screen).hasSkipped) return "↑ Back to the start";
    if (!selected && this.#hasMorePages())
      return `↓ Read on · ${Math.floor(((scrollTop + clientHeight) / scrollHeight) * 100)}%`;
    if (selected) return selected.allows && !this.#burstFilter.isQuiet ? "One moment" : "Enter to pick";
    return choices.length > 0 ? "↓ Choose" : "↑↓ Scroll";
  }

  /** @param {Choice} choice */
  #mayChoose({ id, needsReading, allows, isOff }) {
    if (isOff) return false;
    if (allows && id === this.#selected && !this.#burstFilter.isQuiet) return false;
    const { prompt } = this.#screen;
    const isRead = !needsReading || !(placeOn(this.#screen).hasSkipped || this.#hasMorePages());
    return !prompt || (canAnswer(prompt) && this.#inputGuard.isReady && isRead);
  }

  /** @param {number} direction @param {boolean} isHeld */
  #move(direction, isHeld) {
    const scroller = this.#scroller;
    const view = scroller.getBoundingClientRect();
    const [place, hasMorePages] = [placeOn(this.#screen), this.#hasMorePages()];
    const reachable = this.#screen.choices().filter(({ needsReading }) => !(needsReading && place.hasSkipped));
    const ids = reachable.map(({ id }) => id);
    const here = ids.indexOf(this.#selected);
    const turnsPage = ids.length === 0 || (here < 0 && (direction > 0 ? hasMorePages : scroller.scrollTop > 0));
    if (turnsPage) {
      scroller.scrollTop += direction * (view.height - PAGE_OVERLAP_PX);
      return;
    }
    // A held arrow selects no answer, as something may be resting on the touchpad.
    if (isHeld && this.#screen.prompt) return;
    // Up from the top goes round to the last choice, so that a long prompt can be denied unread.
    this.#selected =
      here < 0 && direction < 0 ? ids[ids.length - 1] : (ids[Math.min(here + direction, ids.length - 1)] ?? "");
    this.#selectedAt = Date.now();
    place.hasSkipped ||= hasMorePages && !this.#screen.session;
    if (place.hasSkipped && !this.#selected) scroller.scrollTop = 0;
    this.#buttons.get(this.#selected)?.scrollIntoView({ block: "nearest" });
  }

  #dropStaleSelection() {
    const { prompt } = this.#screen;
    if (prompt && (!canAnswer(prompt) || Date.now() - this.#selectedAt > SELECTION_MS)) this.#selected = "";
  }

  #enter() {
    this.#dropStaleSelection();
    const [screen, id] = [this.#screen, this.#selected];
    const element = this.#buttons.get(id);
    const choice = screen.choices().find((it) => it.id === id);
    if (!element || !choice?.allows) {
      this.#burstFilter.note();
      this.#choose(id);
    } else if (isOnScreen(element)) {
      const mayAllow = this.#mayChoose(choice);
      this.#burstFilter.note(() => {
        if (mayAllow && screen === this.#screen && id === this.#selected) this.#choose(id);
      });
    } else {
      this.#burstFilter.note();
      element.scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {string} id */
  #choose(id) {
    const choice = this.#screen.choices().find((it) => it.id === id);
    if (!choice || !this.#mayChoose(choice)) return;
    const next = choice.choose();
    if (next) this.#screens.push(next);
  }

  /** @param {string} id */
  #chooseByPointer(id) {
    [this.#selected, this.#selectedAt] = [id, Date.now()];
    this.#choose(id);
    redraw();
  }

  #goBack() {
    const left = this.#screens.length > 1 ? this.#screens.pop() : undefined;
    if (left?.notice) dismiss(left.notice);
    if (left?.prompt && !this.#screen.prompt) for (const prompt of openPrompts()) this.#setAside.add(prompt);
  }
}
