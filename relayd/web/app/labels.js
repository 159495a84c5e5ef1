// What the app calls things, on every surface.

import { state } from "./model/state.js";

/** @import { Request, SessionInfo, SessionState } from "./model/protocol.js" */
/** @import { Link, Prompt, Session } from "./model/state.js" */

const TITLES = {
  command: "Run a command",
  edit: "Edit a file",
  write: "Write a file",
  read: "Read a file",
  fetch: "Fetch a page",
  mcp: "Use an MCP tool",
  other: "",
  question: "Answer a question",
  plan: "Approve a plan",
  form: "Fill in a form",
};

export const UNREACHABLE = "Cannot reach your computer. Is it awake, and on this network?";
export const FORM_ELSEWHERE = "Fill it in on the phone or in the terminal.";

/** @type {Record<SessionState, string>} */
export const STATES = { working: "Working", waiting: "Needs you", needs_terminal: "Needs the terminal", idle: "Idle" };

const TURN_OUTCOMES = { finished: "Finished", failed: "Failed", stopped: "Stopped" };
const LONGEST_PREVIEW = 90;

/** @type {Partial<Record<Link, string>>} */
export const LINKS = {
  connecting: "Connecting",
  live: "Connected",
  reconnecting: "Reconnecting",
  unreachable: "Offline",
  other_tab: "In another tab",
};

/** In place of "Connected", while the daemon has a problem. */
export const NEEDS_FIXING = "Needs fixing";

/** @type {Record<string, string>} */
export const MODES = {
  "": "Same mode as before",
  default: "Ask before edits",
  acceptEdits: "Accept edits",
  auto: "Auto mode",
};

/** @param {Request} request */
export function titleOf({ kind, tool, questions = [] }) {
  return questions.length > 1 ? `Answer ${questions.length} questions` : TITLES[kind] || `Use ${tool}`;
}

/** The command, file or question, on one line. @param {Request} request */
export function gistOf({ subject, questions, description }) {
  const line = (subject ?? withoutMarkdown(questions?.[0]?.question ?? description)).replace(/\s+/g, " ");
  // A path's end has the file's name, and a command's may have its worst.
  return line.length > 60 ? `${line.slice(0, 28)}…${line.slice(-31)}` : line;
}

/** A session's state, or how and when it or its last turn ended. @param {Pick<Session, "info" | "facts" | "ended">} session */
export function activityOf({ info: { state: activity, lastTurn }, facts, ended }) {
  if (ended) return `Ended ${ago(ended.endedAt)}`;
  if (facts?.stop === "stopping") return "Stopping…";
  if (facts?.stop === "stopped" && !lastTurn && activity === "idle") return "Stopped";
  if (activity === "working" && facts?.retries) return `Retrying (${facts.retries})`;
  return lastTurn ? `${TURN_OUTCOMES[lastTurn.outcome]} ${ago(lastTurn.endedAt)}` : STATES[activity];
}

/** For a session's header. @param {Session} session */
export function factsOf({ info, facts = {}, ended }) {
  const { model, mode, contextUsed, turnBeganAt } = facts;
  const isRunning = turnBeganAt && info.state !== "idle" && !ended;
  const context = contextUsed !== undefined && `${contextUsed}% context`;
  return [isRunning && `For ${durationSince(turnBeganAt)}`, model, mode, context].filter(Boolean).join(" · ");
}

/** @param {import("./model/protocol.js").ChangeCount} count */
export function changesInWords({ files, added, removed }) {
  return `${counted(files, "file")}, +${added} −${removed}`;
}

/** @param {number} time */
function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} days ago`;
}

/** @param {Request} request */
export function whereOf(request) {
  const info = state.sessions.get(request.session)?.info;
  if (!info) return "A session";
  return info.title.startsWith(info.project) ? info.title : `${info.project} · ${info.title}`;
}

/** @param {Prompt} prompt */
export function waitedFor({ openedAt }) {
  return Date.now() - openedAt < 5000 ? "now" : durationSince(openedAt);
}

/** @param {number} time */
function durationSince(time) {
  const seconds = Math.max(0, Math.floor((Date.now() - time) / 1000));
  const minutes = Math.floor(seconds / 60);
  if (seconds < 60) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Empty if it has no deadline, or that has passed. @param {Prompt} prompt */
export function timeLeft({ expiresAt = 0, ending }) {
  const seconds = Math.ceil((expiresAt - Date.now()) / 1000);
  return seconds > 0 && !ending ? `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}` : "";
}

/** @param {Request} request */
export function subagentOf({ agent = "", task }) {
  return task ? `${agent} (${task})` : agent;
}

/** A call's description, less the warning with which it begins. @param {Request} request */
export function withoutWarning({ description, warning }) {
  return warning && description.startsWith(`${warning}\n`) ? description.slice(warning.length + 1) : description;
}

/** @param {string} session */
export function overruledIn(session) {
  const title = state.sessions.get(session)?.info.title ?? "a session";
  return `A call that was denied in ${title} ran all the same, as it had already been allowed.`;
}

/** The daemon's problems, as plain text. */
export function problemsInWords() {
  return state.link === "live" ? state.problems.join("\n").replaceAll("`", "") : "";
}

/** A notice may speak of the terminal as "there". @param {SessionInfo} info */
export function terminalNoticeOf({ state: activity, notice }) {
  if (activity !== "needs_terminal") return "";
  return notice ? `${STATES.needs_terminal}. ${notice}` : "Claude Code waits for you in the terminal.";
}

/** @param {SessionInfo} info */
export function backgroundOf({ background = [] }) {
  return background.length > 0 ? `In the background: ${background.join(" · ")}` : "";
}

/** How a prompt ended, as far as the daemon has said. @param {Prompt} prompt */
export function endingOf({ ending, sent, request }) {
  const elsewhere = ending?.by && ending.by !== state.device ? ` on ${ending.by}` : "";
  const [isPlan, isForm] = [request.kind === "plan", request.kind === "form"];
  switch (ending?.outcome) {
    case "allowed":
      if (sent?.decision === "allow_always" && !elsewhere) return "Always allowed";
      if (isForm) return `Sent${elsewhere}`;
      return (isPlan ? "Approved" : request.kind === "question" ? "Answered" : "Allowed") + elsewhere;
    case "denied":
      if (ending.stopped && !isForm) return `Stopped${elsewhere}`;
      return (isPlan ? "Sent back" : isForm ? "Declined" : "Denied") + elsewhere;
    case "overruled":
      return "It ran, though denied";
    case "elsewhere":
      return "Settled at the desk";
    case "terminal":
      return "Waiting in the terminal";
    case "unknown":
      return sent ? "Closed, but your answer was not confirmed" : "Closed while you were offline";
    default:
      return "";
  }
}

/** What has become of a prompt and of our answer. Empty while it waits for the user. @param {Prompt} prompt */
export function progressOf(prompt) {
  if (prompt.ending) return endingOf(prompt);
  if (!prompt.sent) return "";
  return state.link === "live" ? "Sending…" : "Not confirmed yet";
}

/** One line on what a session is doing. @param {Session} session */
export function summaryOf({ info, story, todos, ended }) {
  const task = info.state === "working" && todos.find((todo) => todo.state === "in_progress");
  if (info.notice) return info.notice;
  if (task) return task.text;
  /** @type {import("./model/story.js").Entry | undefined} */
  const last = ended?.lastAnswer ? { kind: "text", text: ended.lastAnswer } : story.at(-1);
  if (last?.kind === "call") return `${last.tool} ${last.text}`;
  const plain = (/** @type {string} */ text) => withoutMarkdown(text).replaceAll("`", "").replace(/^[>\s-]+/, "");
  if (last?.kind !== "text") return plain(last?.text.slice(0, 200) ?? "");
  // A reply's question, if it has one, is at its end.
  const line = plain(last.text.split("\n").findLast((it) => /\p{L}/u.test(it) && !it.startsWith("```")) ?? "").trim();
  if (line.length <= LONGEST_PREVIEW) return line;
  const end = line.slice(-LONGEST_PREVIEW);
  return /[.!?] (.{15,})/.exec(end)?.[1] ?? `…${end.replace(/^\S{0,20} /, "")}`;
}

/** Drops the marks of fences, headings and bold text. The stars that begin a glob stay. @param {string} text */
export function withoutMarkdown(text) {
  return text.replace(/^ *```.*$|^#+ |\*\*(?=[^\s/.])|(?<=\S)\*\*(?![\w/])/gm, "");
}

/** @param {string} text @param {number} most In characters. */
export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** As one word of a command that the user is to type. @param {string} text */
export function shellWord(text) {
  return /^[\p{L}\p{M}\p{N}._-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
