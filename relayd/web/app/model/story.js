// A session's events as the entries that its page shows.

import { client } from "./client.js";

/** @import { CallOutcome, Event as StoryEvent } from "./protocol.js" */
/** @import { Session } from "./state.js" */

/**
 * @typedef {object} Entry
 * @property {"user" | "text" | "call" | "error" | "note"} kind
 * @property {string} text
 * @property {string | number} [id] Of the message or call.
 * @property {string} [whole] In a message's last part, all of the message.
 * @property {string} [tool]
 * @property {string} [agent]
 * @property {CallOutcome | "running" | "unknown"} [outcome]
 * @property {string} [reason] Why the call was refused.
 * @property {"Undone" | "Taken back"} [undone] The model no longer has it, or never got it.
 */

const MOST_ENTRIES = 5000;
const USUAL_PART = 1200;
const LONGEST_PARAGRAPH = 3000;
/** Code, a table or a list stays in one piece up to this. */
const LONGEST_PART = 32_000;
/** A line that goes on with a list, a table or a quotation. */
const CONTINUATION = /^(\s|[-*+>]\s|\d+[.)]\s)|\|/;
const TABLE_RULE = /^(?=.*\|)[\s|:]*-[-\s|:]*$/;

/** @param {Session} session @param {StoryEvent} event */
export function addToStory(session, event) {
  const { story } = session;
  switch (event.type) {
    case "user_message":
      story.push({ kind: "user", id: event.message, text: event.text });
      if (session.followUp?.status === "unknown" && session.followUp.text.trim() === event.text)
        session.followUp = undefined;
      break;
    case "assistant_delta":
      append(story, event.message, event.text);
      break;
    case "tool_use":
      story.push({
        kind: "call",
        id: event.id,
        text: event.summary,
        tool: event.name,
        agent: event.agent,
        outcome: "running",
      });
      break;
    case "tool_result": {
      const call = story.findLast(({ id }) => id === event.id);
      if (call) Object.assign(call, { outcome: event.outcome, reason: event.reason });
      break;
    }
    case "todo_list":
      session.todos = event.items;
      break;
    case "api_error":
      story.push({ kind: "error", text: event.text });
      break;
    case "note": {
      // History loads all before a gap, what we had of it too. A gap within history itself has no `seq`, and is shown.
      if (event.kind === "gap" && "seq" in event && client.loadsHistory) {
        story.length = 0;
        session.earlier = {};
        break;
      }
      const takenBack = event.kind === "taken_back" && story.findLast(({ id }) => id === (event.from ?? ""));
      if (takenBack) takenBack.undone = "Taken back";
      if (event.kind === "rewound") markRewound(story, event);
      else story.push({ kind: event.kind === "overruled" ? "error" : "note", text: event.text });
      break;
    }
    case "turn_done":
      // A background agent's calls outlive the turn.
      for (const entry of story) if (entry.outcome === "running" && !entry.agent) entry.outcome = "unknown";
      if (event.interrupted) story.push({ kind: "note", text: "Interrupted" });
      break;
    case "send_result":
    case "send_status": {
      const status = event.type === "send_result" ? event.status : event.state;
      if (session.followUp?.id === event.id) session.followUp = { ...session.followUp, status, message: event.message };
      break;
    }
  }
  // A story that the user has loaded further back stays whole.
  if (story.length <= MOST_ENTRIES || session.hasHistory) return;
  story.splice(0, story.length - MOST_ENTRIES + 1, { kind: "note", text: "Older messages skipped. Reload to get them" });
  session.earlier = undefined;
}

/** Events that were asked for, whose numbers are not those of the live story. @param {StoryEvent[]} events */
export function entriesOf(events) {
  const session = /** @type {Session} */ (/** @type {unknown} */ ({ story: [], hasHistory: true }));
  for (const event of events) addToStory(session, event);
  for (const entry of session.story) {
    if (entry.kind !== "call") entry.id = undefined;
    else if (entry.outcome === "running") entry.outcome = "unknown";
  }
  return session.story;
}

/**
 * The note goes before the message `until`, which would otherwise seem undone too.
 * @param {Entry[]} story @param {{text: string, from?: number, until?: number}} note
 */
function markRewound(story, { text, from = Infinity, until }) {
  const next = story.findIndex((entry) => entry.kind === "user" && entry.id === until);
  const end = next < 0 ? story.length : next;
  story.splice(end, 0, { kind: "note", text });
  let isUndone = false;
  for (const entry of story.slice(0, end)) {
    // Messages are numbered in order, and `from` may be older than our story.
    isUndone ||= typeof entry.id === "number" && entry.id >= from;
    if (isUndone && entry.kind !== "note") entry.undone ??= "Undone";
  }
}

/** @param {Entry[]} story @param {number} id @param {string} text */
function append(story, id, text) {
  const entry = story.findLast((it) => it.id === id) ?? { kind: "text", id, text: "" };
  if (!story.includes(entry)) story.push(entry);
  const [first, ...rest] = inParts(entry.text + text);
  Object.assign(entry, { text: first, whole: (entry.whole ?? "") + text });
  story.splice(story.lastIndexOf(entry) + 1, 0, ...rest.map((part) => ({ ...entry, text: part })));
}

/**
 * Cuts long Markdown between paragraphs if it can, so that no update has much to lay out.
 * @param {string} text
 */
function inParts(text) {
  const parts = [""];
  let [fence, tableHead, lastLine] = ["", "", ""];
  for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
    const part = parts[parts.length - 1];
    // A line that is still being written may yet turn out to be a list's next item.
    const mayCut = !fence && line.endsWith("\n") && !CONTINUATION.test(line);
    const longest = part.endsWith("\n\n") ? USUAL_PART : LONGEST_PARAGRAPH;
    if (part.length > (mayCut ? longest : LONGEST_PART)) parts.push(fence ? `${fence}\n` : mayCut ? "" : tableHead);
    parts[parts.length - 1] += line;
    if (!line.includes("|")) tableHead = "";
    else if (!tableHead && TABLE_RULE.test(line)) tableHead = lastLine + line;
    lastLine = line;
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (mark && !fence) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = "";
  }
  return parts;
}
