// What needs the user, across all sessions.

import { h, setAttribute, setChildren, setText, show } from "../dom.js";
import { icon } from "../icons.js";
import { counted } from "../labels.js";
import { openPrompts, state } from "../model/state.js";
import { isUnread } from "../unread.js";

/** What to say when no prompt is open: a headline, a line more, and whether all is well. @returns {[string, string, boolean]} */
export function emptyInboxText() {
  const count = (/** @type {string} */ wanted) =>
    [...state.sessions.values()].filter(({ info }) => info.state === wanted).length;
  const [working, stuck] = [count("working"), count("needs_terminal")];
  if (state.link !== "live" || !state.isCaughtUp)
    return ["Not connected", "New prompts will show once the connection is back.", false];
  if (state.paused) return ["Paused", "Prompts stay in the terminal until you run clv resume.", false];
  if (state.problems.length > 0)
    return ["Something needs fixing", "Until then, a session may wait without showing here.", false];
  if (state.sessions.size === 0)
    return ["No sessions yet", "Start claude on your computer, and it appears here.", true];
  if (stuck > 0)
    return [
      "Nothing to answer here",
      `${counted(stuck, "session")} ${stuck === 1 ? "needs" : "need"} the terminal.`,
      false,
    ];
  const failed = [...state.sessions.values()].filter(({ info }) => isUnread(info) && info.lastTurn?.outcome === "failed");
  if (failed.length > 0) return ["Nothing to answer here", `${counted(failed.length, "session")} failed.`, false];
  return [
    "Nothing needs you",
    working ? `${counted(working, "session")} ${working === 1 ? "is" : "are"} working.` : "Every session is idle.",
    true,
  ];
}

export function inbox() {
  const count = h("span", { class: "count" });
  const heading = h("h2", { tabindex: "-1" }, "Needs you", count);
  const list = h("div", { class: "cards" });
  const [headline, detail] = [h("h2", { tabindex: "-1" }), h("p")];
  const empty = h(
    "div",
    { class: "empty-inbox" },
    h("span", { class: "emblem" }, icon("check"), icon("eye")),
    headline,
    detail,
  );
  const element = h("section", { class: "inbox", "aria-label": "Needs you" }, heading, list, empty);

  /** @param {HTMLElement[]} cards */
  const update = (cards) => {
    const [first, second, isWell] = emptyInboxText();
    const isStarting = !state.isCaughtUp && ["connecting", "live"].includes(state.link);
    setText(count, String(openPrompts().length || ""));
    setChildren(list, cards);
    show(heading, cards.length > 0);
    show(empty, cards.length === 0 && !isStarting);
    setText(headline, first);
    setText(detail, second);
    setAttribute(empty, "data-well", isWell);
  };
  return { element, update, focus: () => (heading.hidden ? headline : heading).focus({ preventScroll: true }) };
}
