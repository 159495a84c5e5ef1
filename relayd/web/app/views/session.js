// One session's page: its to-do list, its story, its prompts, and the box for a follow-up.

import { button, expandable, h, screenReaderText, setAttribute, setChildren, setText, show, viewsOf } from "../dom.js";
import { icon } from "../icons.js";
import { STATES, activityOf, backgroundOf, factsOf, terminalNoticeOf } from "../labels.js";
import { absenceInWords } from "../model/sessions.js";
import { openPrompts, state } from "../model/state.js";
import { goBack, openPage } from "../route.js";
import { steeringPanelOf, stopButton } from "../steering/stop.js";
import { markRead } from "../unread.js";
import { composer } from "./composer.js";
import { pendingList } from "./pending.js";
import { Story } from "./story.js";

/** @import { Todo } from "../model/protocol.js" */
/** @import { Session } from "../model/state.js" */

const composerOf = viewsOf(composer);
const todosOf = viewsOf(todoList);

/** @param {Todo[]} todos */
function todoList(todos) {
  const done = todos.filter((todo) => todo.state === "completed").length;
  const next = todos.find((todo) => todo.state === "in_progress") ?? todos.find((todo) => todo.state === "pending");
  /** @param {Todo} todo */
  const item = ({ text, state: progress }) =>
    h(
      "li",
      { class: progress },
      icon(progress === "completed" ? "check" : "ring"),
      screenReaderText(`${progress.replace("_", " ")}: `),
      h("span", {}, text),
    );
  return {
    summary: [
      h("b", {}, screenReaderText("To-do list: "), `${done} of ${todos.length}`),
      h("span", {}, next?.text ?? "All done"),
      icon("forward"),
    ],
    list: h("ul", { tabindex: "0" }, todos.map(item)),
  };
}

export class SessionPage {
  #title = h("h2", { tabindex: "-1" });
  #status = h("p", { class: "state" });
  #facts = h("p", { class: "facts" });
  #changes = button({ class: "quiet changes" }, () => openPage({ read: "changes" }), icon("edit"), "Changes");
  #tools = h("div", { class: "tools" }, this.#facts, this.#changes);
  #others = h("span", { class: "count" });
  #summary = h("summary");
  #todos = h("details", { class: "todos" }, this.#summary);
  #notice = h("p", { class: "notice" });
  #pause = h("p", { class: "dim" }, "It will be back here once you run clv resume.");
  #background = h("p", { class: "background" });
  #cards = h("div", { class: "cards" });
  #scroller = h("div", { class: "transcript", tabindex: "0", role: "group", "aria-label": "Transcript" });
  #latest = button({ class: "quiet latest" }, () => this.#scroller.scrollTo(0, this.#scroller.scrollHeight));
  #foot = h("div");
  #steering = h("div", { class: "steering-place" });
  /** @type {Session | undefined} */
  #session;
  #stop = stopButton(() => this.#session);
  #pending = pendingList();
  /** The follow-up that last scrolled the story to its end. @type {string | undefined} */
  #lastSentId;
  story = new Story(this.#scroller);
  element = h(
    "section",
    { class: "session", "aria-label": "Session", hidden: true },
    h(
      "header",
      {},
      button({ class: "quiet back" }, goBack, icon("back"), screenReaderText("Back"), this.#others),
      expandable(h("div", {}, this.#title, this.#status)),
      this.#latest,
      this.#stop.element,
    ),
    this.#tools,
    this.#todos,
    this.#scroller,
    this.#foot,
  );

  constructor() {
    this.#scroller.append(this.story.element, this.#pending.element);
    this.#scroller.append(this.#pause, this.#background, this.#steering, this.#notice, this.#cards);
    this.#latest.append(icon("down"), "Latest");
  }

  focus() {
    this.#title.focus();
  }

  /** @param {Session | undefined} session @param {HTMLElement[]} cards */
  update(session, cards) {
    const { info, todos = [] } = session ?? {};
    const others = openPrompts().filter((prompt) => prompt.request.session !== info?.id).length;
    const listed = state.sessions.get(info?.id ?? "")?.info;
    setText(this.#others, others ? String(others) : "");
    setText(this.#title, info?.title ?? "Session");
    const isReadable = session !== undefined && Boolean(listed ?? session.ended);
    const activity = listed?.state === "idle" && !session?.facts?.stop ? STATES.idle : session && activityOf(session);
    setText(this.#status, isReadable ? `${activity} · ${session.info.project}` : absenceInWords());
    show(this.#tools, isReadable);
    setText(this.#facts, isReadable ? factsOf(session) : "");
    setAttribute(this.#status, "data-state", listed?.state);
    show(this.#pause, state.paused);
    setText(this.#background, listed ? backgroundOf(listed) : "");
    setText(this.#notice, listed ? terminalNoticeOf(listed) : "");

    show(this.#todos, todos.length > 0);
    setChildren(this.#summary, todosOf(todos).summary);
    setChildren(this.#todos, [this.#summary, todosOf(todos).list]);

    if (session?.followUp && session.followUp.id !== this.#lastSentId) this.story.followEnd();
    this.#lastSentId = session?.followUp?.id;
    if (listed && !document.hidden) markRead(listed);
    this.#session = isReadable ? session : undefined;
    this.#stop.update();
    setChildren(this.#steering, isReadable ? [steeringPanelOf(session)()] : []);
    this.story.update(session);
    this.#pending.update(info?.id);
    show(this.#latest, !this.story.isAtEnd);
    setChildren(this.#cards, cards);
    setChildren(this.#foot, session ? [composerOf(session).element] : []);
    if (session) composerOf(session).update();
  }
}
