// What a session has said and done. Only the end of a long story is on the page, until the user scrolls up.

import { button, enable, h, screenReaderText, setChildren, setText, show, viewsOf } from "../dom.js";
import { icon } from "../icons.js";
import { redrawSoon } from "../redraw.js";
import { fragmentValue, openPage } from "../route.js";
import { order } from "../steering/stop.js";
import { settings } from "../storage.js";
import { loadEarlier } from "../work/history.js";
import { markdown } from "./markdown.js";

/** @import { Session } from "../model/state.js" */
/** @import { Entry } from "../model/story.js" */

/** How many characters of a story are drawn at a time. An entry counts as at least a line. */
const BATCH_CHARACTERS = 2400;
const LINE_CHARACTERS = 80;
/** This close to the top, more of the story is fetched. */
const NEAR_START_PX = 300;

/** @type {Record<NonNullable<Entry["outcome"]>, import("../icons.js").IconName>} */
const OUTCOMES = {
  running: "ring",
  unknown: "ring",
  done: "check",
  failed: "warning",
  denied: "close",
  interrupted: "close",
};

const viewOf = viewsOf((/** @type {Entry} */ entry) => ({
  element: h("div", { class: `entry ${entry.kind}` }),
  shown: /** @type {Partial<Entry>} */ ({}),
}));

/** @param {Entry} entry */
export function drawEntry(entry) {
  const view = viewOf(entry);
  const { shown } = view;
  const { text, outcome, reason, undone } = entry;
  if (shown.text !== text || shown.outcome !== outcome || shown.reason !== reason || shown.undone !== undone) {
    view.element.replaceChildren(inside(entry));
    if (undone) view.element.prepend(screenReaderText(`${undone}: `));
    if (reason) view.element.append(h("small", {}, reason, " ", askMeButton(entry)));
    view.element.classList.toggle("undone", Boolean(undone));
  }
  view.shown = { ...entry };
  return view.element;
}

/** For a call that auto mode has refused. It grants nothing: the next try becomes a card. @param {Entry} entry */
function askMeButton({ id }) {
  const askMe = async () => {
    enable(element, false);
    if (await order({ type: "ask_me", session: fragmentValue("session"), call: id })) setText(element, "It will ask you");
    else enable(element, true);
  };
  const element = button({ class: "quiet ask-me" }, askMe, "Ask me");
  return element;
}

/** @param {Entry} entry */
function inside({ kind, id, text, tool, agent, outcome = "unknown" }) {
  if (kind === "text") return markdown(text);
  if (kind !== "call")
    return h("p", {}, kind === "user" && screenReaderText("You: "), kind === "error" && icon("warning"), text);
  const ended = ["failed", "denied", "interrupted"].includes(outcome)
    ? h("em", {}, outcome)
    : outcome !== "unknown" && screenReaderText(outcome);
  const name = tool?.replace(/^mcp__/, "").replace("__", " ");
  return button(
    { "data-outcome": outcome },
    () => settings.hud || openPage({ read: `call:${id}` }),
    icon(OUTCOMES[outcome]),
    h("b", {}, agent && `${agent} › `, name),
    h("code", {}, text),
    ended,
    icon("forward"),
  );
}

/** Where to start, to show `budget` characters before `end`. @param {Entry[]} story @param {number} end @param {number} budget */
function startBefore(story, end, budget) {
  let start = end;
  for (let left = budget; start > 0 && left > 0;) left -= Math.max(LINE_CHARACTERS, story[--start].text.length);
  return start;
}

export class Story {
  #entries = h("div", { class: "entries" });
  #earlier = button({ class: "quiet earlier" }, () => {
    this.#wasAtEnd = false;
    this.#showEarlier();
  });
  element = h("div", { class: "story" }, this.#earlier, this.#entries);
  #scroller;
  /** @type {Entry[]} */
  #story = [];
  /** @type {Session | undefined} */
  #session;
  /** @type {Entry | undefined} */
  #first;
  #wasAtEnd = true;
  #lastTop = 0;

  /** @param {HTMLElement} scroller An ancestor. */
  constructor(scroller) {
    this.#scroller = scroller;
  }

  get isAtEnd() {
    return this.#wasAtEnd;
  }

  /** Call it before any change to the page. Only scrolling up leaves the end, not a keyboard that shrinks the view. */
  notePlace(hasJumped = false) {
    this.#wasAtEnd &&= !hasJumped;
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    this.#wasAtEnd = scrollHeight - scrollTop - clientHeight < 8 || (this.#wasAtEnd && scrollTop >= this.#lastTop);
  }

  /** @param {Session | undefined} session */
  update(session) {
    const { story = [], earlier } = (this.#session = session) ?? {};
    if (story !== this.#story) [this.#story, this.#first, this.#wasAtEnd] = [story, undefined, true];
    let start = this.#first ? story.indexOf(this.#first) : -1;
    const isTall = this.#scroller.scrollTop > 10 * NEAR_START_PX;
    const hasOutgrown = this.#wasAtEnd && isTall && start < startBefore(story, story.length, 5 * BATCH_CHARACTERS);
    if (start < 0 || hasOutgrown) start = startBefore(story, story.length, BATCH_CHARACTERS);
    this.#first = story[start];
    show(this.#earlier, start > 0 || earlier !== undefined);
    const problem = earlier?.problem && `Earlier messages are missing. ${earlier.problem} Tap to try again.`;
    setText(this.#earlier, (start === 0 && problem) || (earlier?.isLoading ? "Loading…" : "Show earlier"));
    setChildren(this.#entries, story.slice(start).map(drawEntry));
  }

  followEnd() {
    this.#wasAtEnd = true;
  }

  /** Call it after the changes. */
  keepPlace() {
    if (this.#wasAtEnd) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#lastTop = this.#scroller.scrollTop;
    const { earlier } = this.#session ?? {};
    const hasMore = this.#first !== this.#story[0] || (earlier && !earlier.isLoading && !earlier.problem);
    if (hasMore && this.#lastTop < NEAR_START_PX && this.#scroller.clientHeight > 0) this.#showEarlier();
  }

  #showEarlier() {
    const start = this.#first ? this.#story.indexOf(this.#first) : 0;
    if (start === 0 && this.#session) void loadEarlier(this.#session);
    const fromEnd = this.#scroller.scrollHeight - this.#scroller.scrollTop;
    this.#first = this.#story[startBefore(this.#story, start, BATCH_CHARACTERS)];
    this.update(this.#session);
    this.#scroller.scrollTop = this.#scroller.scrollHeight - fromEnd;
    this.#lastTop = this.#scroller.scrollTop;
    redrawSoon();
  }
}
