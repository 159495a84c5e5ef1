// The list of sessions, in the daemon's order, so that no row moves as states change.

import { button, h, setAttribute, setChildren, setText, show, viewsOf } from "../dom.js";
import { STATES, backgroundOf, summaryOf } from "../labels.js";
import { state } from "../model/state.js";
import { openSession } from "../route.js";

/** @import { Session } from "../model/state.js" */

const rowOf = viewsOf((/** @type {Session} */ session) => {
  const [title, status, gist] = [h("b"), h("span", { class: "state" }), h("span", { class: "gist" })];
  const background = h("span", { class: "gist background" });
  const link = button({ class: "row" }, () => openSession(session.info.id), title, status, gist, background);
  const element = h("li", {}, link);
  return (/** @type {boolean} */ isOpen) => {
    const { info } = session;
    setText(title, info.title);
    setText(status, STATES[info.state]);
    const parts = [!info.title.startsWith(info.project) && info.project, summaryOf(session)];
    setText(gist, parts.filter(Boolean).join(" · ") || "Nothing said yet");
    setText(background, backgroundOf(info));
    setAttribute(status, "data-state", info.state);
    setAttribute(link, "aria-current", isOpen && "page");
    return element;
  };
});

export function sessionList() {
  const list = h("ul");
  const element = h("nav", { class: "sessions", "aria-label": "Sessions" }, h("h2", {}, "Sessions"), list);
  /** @param {string | null} openId */
  const update = (openId) => {
    show(element, state.sessions.size > 0);
    setChildren(
      list,
      [...state.sessions].map(([id, session]) => rowOf(session)(id === openId)),
    );
  };
  return { element, update };
}
