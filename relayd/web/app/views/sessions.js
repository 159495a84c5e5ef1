// The list of sessions, with those that need the user first.

import { button, h, setAttribute, setChildren, setText, show, viewsOf } from "../dom.js";
import { activityOf, backgroundOf, summaryOf } from "../labels.js";
import { state } from "../model/state.js";
import { openSession } from "../route.js";
import { byNeed, isUnread, rankOf } from "../unread.js";

/** @import { Session } from "../model/state.js" */

const rowOf = viewsOf((/** @type {Session} */ session) => {
  const [title, status, gist] = [h("b"), h("span", { class: "state" }), h("span", { class: "gist" })];
  const background = h("span", { class: "gist background" });
  const unread = h("span", { class: "screen-reader-text" });
  const link = button({ class: "row" }, () => openSession(session.info.id), unread, title, status, gist, background);
  const element = h("li", {}, link);
  const update = (/** @type {boolean} */ isOpen) => {
    const { info } = session;
    setText(unread, isUnread(info) ? "Unread: " : "");
    setText(title, info.title);
    setText(status, activityOf(info));
    const parts = [!info.title.startsWith(info.project) && info.project, summaryOf(session)];
    setText(gist, parts.filter(Boolean).join(" · ") || "Nothing said yet");
    setText(background, backgroundOf(info));
    setAttribute(status, "data-state", info.lastTurn?.outcome ?? info.state);
    setAttribute(link, "data-unread", isUnread(info));
    setAttribute(link, "aria-current", isOpen && "page");
    return element;
  };
  return { update, rank: rankOf(session.info) };
});

export function sessionList() {
  const list = h("ul");
  const element = h("nav", { class: "sessions", "aria-label": "Sessions" }, h("h2", {}, "Sessions"), list);
  /** @param {string | null} openId */
  const update = (openId) => {
    show(element, state.sessions.size > 0);
    // The open session keeps its rank, or its row would jump away as soon as it was read.
    for (const [id, session] of state.sessions) if (id !== openId) rowOf(session).rank = rankOf(session.info);
    const sorted = byNeed(state.sessions.values(), (session) => rowOf(session).rank);
    setChildren(
      list,
      sorted.map((session) => rowOf(session).update(session.info.id === openId)),
    );
  };
  return { element, update };
}
