// The panels that only report: the daemon, sessions, history and doctor's findings.

import { byId, h } from "../app/dom.js";
import { call } from "./api.js";
import { ago, span } from "./time.js";
import { badge, capitalized, explain, notice, prose, quiet, row, showRows, update } from "./widgets.js";

/** @import { Answered, Finding, Prompt, Session, Status } from "./api.js" */

/** @type {Record<string, string>} By a session's state, a prompt's outcome or a finding's level. */
const TONES = {
  working: "busy",
  waiting: "caution",
  needs_terminal: "caution",
  allowed: "good",
  always_allowed: "good",
  answered: "good",
  denied: "bad",
  overruled: "caution",
  ok: "good",
  warning: "caution",
  failure: "bad",
};

/** @param {Status} status */
export function showDaemon({ daemon, pause, problems }) {
  if (!daemon) update(byId("daemon"), [badge("Daemon not running", "bad")]);
  else update(byId("daemon"), [pause ? badge("Paused", "caution") : badge("Running", "good")]);
  const notices = pause ? ["Prompts stay in the terminal until the pause ends, or you run `clv resume`."] : [];
  update(byId("problems"), [...problems, ...notices].map(capitalized).map(notice));
}

/** @param {Status} status */
export function showSessions({ daemon, sessions, prompts }) {
  const rows = sessions.map((session) => sessionRow(session, prompts.filter((it) => it.session === session.id)));
  showRows("sessions", rows, daemon ? "No session yet. Start `claude` in a project." : "Unknown without the daemon.");
}

/**
 * @param {Session} session
 * @param {Prompt[]} prompts
 */
function sessionRow({ title, folder, state }, prompts) {
  const words = capitalized(state.replace("_", " the "));
  const waited = prompts.length ? ` ${span(Math.max(...prompts.map((it) => it.waited_seconds)))}` : "";
  const lines = [h("b", {}, title), folder && quiet(folder), ...prompts.map(toolCall)];
  return row(lines, badge(words + waited, TONES[state]));
}

/** @param {Prompt | Answered} prompt */
function toolCall({ tool, summary }) {
  return h("p", { class: "call" }, h("b", {}, tool), ` ${summary}`);
}

export async function loadHistory() {
  try {
    showRows("history", (await call("history")).map(historyRow), "No prompt has waited for a device yet.");
  } catch (error) {
    showRows("history", [], explain(error));
  }
}

/** @param {Answered} record */
function historyRow(record) {
  const { time, project, outcome, answer, waited_ms } = record;
  const when = h("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
  const details = quiet(`${project} · `, when, ` · waited ${span(waited_ms / 1000)}`);
  return row([toolCall(record), details], badge(capitalized(answer), TONES[outcome]));
}

let checks = 0;

/** Faults come first; all else is folded away. */
export async function loadFindings() {
  const [verdict, number] = [byId("doctor-verdict"), ++checks];
  verdict.textContent = "Checking…";
  try {
    const findings = await call("doctor");
    if (number < checks) return;
    const faults = ["failure", "warning"].flatMap((level) => findings.filter((it) => it.level === level));
    update(byId("findings"), faults.map(findingRow));
    update(byId("passed-findings"), findings.filter((it) => !faults.includes(it)).map(findingRow));
    byId("passed").hidden = faults.length === findings.length;
    verdict.textContent = faults.length ? `${faults.length} to look at.` : "No fault found.";
  } catch (error) {
    verdict.textContent = explain(error);
  }
}

/** @param {Finding} finding */
function findingRow({ check, level, text, fix }) {
  return row(
    [h("b", {}, check), h("p", {}, ...prose(text)), fix && quiet("Fix: ", ...prose(fix))],
    badge(level === "ok" ? "OK" : capitalized(level), TONES[level]),
  );
}
