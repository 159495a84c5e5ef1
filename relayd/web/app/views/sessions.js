// The list of sessions, with those that need the user first, and of those that have ended.

import { button, h, setAttribute, setChildren, setText, show, viewsOf } from "../dom.js";
import { pendingFollowUps } from "../follow-ups.js";
import { icon } from "../icons.js";
import { activityOf, backgroundOf, changesInWords, summaryOf } from "../labels.js";
import { deferred } from "../lazy-load.js";
import { state } from "../model/state.js";
import { openPage, openSession } from "../route.js";
import { draft } from "../storage.js";
import { byNeed, isUnread, rankOf } from "../unread.js";

/** @import { Session } from "../model/state.js" */

const rowOf = viewsOf((/** @type {Session} */ session) => {
  const [title, status, gist] = [h("b"), h("span", { class: "state" }), h("span", { class: "gist" })];
  const background = h("span", { class: "gist background" });
  const unread = h("span", { class: "screen-reader-text" });
  const link = button({ class: "row" }, () => openSession(session.info.id), unread, title, status, gist, background);
  const element = h("li", {}, link);
  /** @type {{element: HTMLElement, update(): void} | undefined} */
  let stop;
  const update = (/** @type {boolean} */ isOpen) => {
    const { info } = session;
    stop ??= deferred?.stopButton(() => session);
    stop?.update();
    setChildren(element, stop ? [link, stop.element] : [link]);
    setText(unread, isUnread(info) ? "Unread: " : "");
    setText(title, info.title);
    setText(status, activityOf(session));
    const parts = [!info.title.startsWith(info.project) && info.project, summaryOf(session)];
    setText(gist, parts.filter(Boolean).join(" · ") || "Nothing said yet");
    const changes = info.lastTurn?.changes;
    const hasDraft = session.ended && (draft(`session:${info.id}`) !== "" || pendingFollowUps(info.id).length > 0);
    const remarks = [changes?.files && changesInWords(changes), backgroundOf(info), hasDraft && "Your draft is kept"];
    setText(background, remarks.filter(Boolean).join(" · "));
    setAttribute(status, "data-state", info.lastTurn?.outcome ?? info.state);
    setAttribute(link, "data-unread", isUnread(info));
    setAttribute(link, "aria-current", isOpen && "page");
    return element;
  };
  return { update, rank: rankOf(session.info) };
});

/** @param {string} name */
function namedList(name) {
  const list = h("ul");
  const element = h("nav", { class: "sessions", "aria-label": name }, h("h2", {}, name), list);
  /** @param {Session[]} sessions @param {string | null} openId */
  const update = (sessions, openId) => {
    show(element, sessions.length > 0);
    setChildren(
      list,
      sessions.map((session) => rowOf(session).update(session.info.id === openId)),
    );
  };
  return { element, update };
}

export function sessionLists() {
  const [running, recent] = [namedList("Sessions"), namedList("Recent")];
  const start = button({ class: "secondary start" }, () => openPage({ read: "new" }), icon("plus"), "New session");
  /** @param {string | null} openId */
  const update = (openId) => {
    show(start, state.link === "live" && state.isCaughtUp && !state.paused);
    // The open session keeps its rank, or its row would jump away as soon as it was read.
    for (const [id, session] of state.sessions) if (id !== openId) rowOf(session).rank = rankOf(session.info);
    running.update(
      byNeed(state.sessions.values(), (session) => rowOf(session).rank),
      openId,
    );
    recent.update(
      [...state.recent.values()].filter(({ info }) => !state.sessions.has(info.id)),
      openId,
    );
  };
  return { element: h("div", {}, running.element, start, recent.element), update };
}
