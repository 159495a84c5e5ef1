// The cards that decide nothing: the list of sessions, a live session, and a message.

import {
  STATES,
  UNREACHABLE,
  backgroundOf,
  problemsInWords,
  shortened,
  titleOf,
  whereOf,
  withoutMarkdown,
} from "../app/labels.js";
import { dismiss, titleOfNotice } from "../app/model/notices.js";
import { isLockedOut, openPrompts, state } from "../app/model/state.js";
import { dictationCard } from "./dictation.js";
import { linkStatus } from "./link.js";
import { sendFollowUp } from "./model.js";
import { promptCard } from "./prompts.js";
import { LINES_PER_PAGE, clipped, inPages, proseLines } from "./text.js";

/** @import { Notice, Session } from "../app/model/state.js" */
/** @import { Entry } from "../app/model/story.js" */
/** @import { Card } from "./cursor.js" */

const STORY_LINES = 10 * LINES_PER_PAGE;
const LONGEST_ENTRY = 4000;
const FOLLOW_UP_NOTE = "(Arrives as from another session. It answers no prompt.)";

/** Why the list is empty or may lack something. Empty if all is well. */
export function situation() {
  if (state.link === "unpaired")
    return "Not paired. Run clv pair --app g2, and give its link to this app on your phone.";
  if (isLockedOut()) return state.refusal.replaceAll("`", "");
  if (state.link === "unreachable") return UNREACHABLE;
  if (state.link !== "live") return linkStatus();
  if (state.paused) return "Paused. Prompts stay in the terminal until you run clv resume.";
  if (problemsInWords()) return `! ${problemsInWords()}`;
  return state.sessions.size === 0 ? "No sessions yet. Start claude on your computer, and it appears here." : "";
}

/** @returns {Card} */
export function homeCard() {
  return {
    layout: "list",
    title: () => "Clairvoyant",
    pages: () => [situation() ? proseLines(situation()).slice(0, LINES_PER_PAGE) : []],
    choices: () => [
      ...openPrompts().map((prompt) => ({
        id: prompt.request.id,
        label: `${titleOf(prompt.request)} · ${whereOf(prompt.request).slice(0, 80)}`,
        choose: () => promptCard(prompt),
      })),
      ...[...state.sessions].map(([id, { info }]) => ({
        id,
        label: `${info.title.slice(0, 80)} · ${STATES[info.state]}`,
        choose: () => sessionCard(id),
      })),
    ],
  };
}

/** @param {string} id @returns {Card} */
export function sessionCard(id) {
  const session = /** @type {Session} */ (state.sessions.get(id));
  const talk = () => dictationCard(FOLLOW_UP_NOTE, (text) => sendFollowUp(session, text), isOver);
  const isListed = () => state.sessions.get(id) === session;
  const isOver = () => !isListed() && state.absent.get(id) !== session;
  const activity = () => (isListed() ? STATES[session.info.state] : state.paused ? "Paused" : "Away");
  const back = () => `Double tap: ${openPrompts().length > 0 ? `${openPrompts().length} waiting` : "sessions"}`;
  const canTalk = () => state.voice.includes("listen") && isListed() && session.info.canSend && state.link === "live";
  return {
    layout: "story",
    isOver,
    title: () => `${activity()} · ${session.info.title}`,
    pages: () => (isListed() ? storyPages(session) : [proseLines(state.paused ? situation() : "Looking for it…")]),
    status: linkStatus,
    onTap: () => (canTalk() ? { label: `Tap: talk  ·  ${back()}`, choose: talk } : { label: back(), choose() {} }),
  };
}

/** Only a tap on its last page dismisses the notice. @param {Notice} notice @returns {Card} */
export function noticeCard(notice) {
  const pages = inPages(proseLines(notice.text));
  return {
    notice,
    title: () => titleOfNotice(notice),
    pages: () => pages,
    isOver: () => !state.notices.includes(notice),
    onTap: () => ({ label: "Tap: dismiss", choose: () => dismiss(notice) }),
  };
}

/** The newest page comes first, and is always full. @param {Session} session */
function storyPages({ story, info, followUp }) {
  const lines = backgroundOf(info) ? [clipped(`· ${backgroundOf(info)}`)] : [];
  for (const remark of [info.notice, followUp && receiptOf(followUp), problemsInWords()])
    if (remark) lines.push(...proseLines(`! ${remark}`));
  for (let at = story.length - 1; at >= 0 && lines.length < STORY_LINES; at--) lines.unshift(...entryLines(story[at]));
  return inPages(lines.reverse()).map((page) => page.reverse());
}

/** Empty if all is well. @param {NonNullable<Session["followUp"]>} followUp */
function receiptOf({ status, message, text }) {
  if (["delivered", "queued", "taken"].includes(status)) return "";
  return status === "dropped" ? `${message} You said: ${text}` : message;
}

/** @param {Entry} entry */
function entryLines({ kind, text, tool, outcome = "unknown", reason, undone }) {
  const mark = undone ? `(${undone}) ` : "";
  if (kind === "call") {
    const call = clipped(`${mark}› ${tool} ${text}`, /failed|denied|interrupted/.test(outcome) ? ` (${outcome})` : "");
    return reason ? [call, ...proseLines(reason)] : [call];
  }
  const start = shortened(text, LONGEST_ENTRY);
  const plain = kind === "text" ? withoutMarkdown(start) : start;
  const lead = { user: "You: ", text: "", error: "! ", note: "· " }[kind];
  return proseLines(mark + lead + plain).filter((line) => line.trim());
}
