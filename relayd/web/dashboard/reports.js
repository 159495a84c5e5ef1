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
export function showDaemon({ daemon_state, pause, devices, problems }) {
  const running = pause ? badge("Paused", "caution") : badge("Running", "good");
  const badges = { running, stopped: badge("Daemon not running", "bad"), silent: badge("Daemon not answering", "bad") };
  update(byId("daemon"), [badges[daemon_state]]);
  const notices = pause ? ["Prompts stay in the terminal until the pause ends, or you run `clv resume`."] : [];
  const sentence = (/** @type {string} */ text) =>
    devices.some(({ name }) => text.startsWith(`${name} `)) ? text : capitalized(text);
  update(byId("problems"), [...problems, ...notices].map(sentence).map(notice));
}

/** @param {Status} status */
export function showSessions({ daemon_state, sessions, prompts }) {
  const rows = sessions.map((session) => sessionRow(session, prompts.filter((it) => it.session === session.id)));
  const isKnown = daemon_state === "running";
  showRows("sessions", rows, isKnown ? "No session yet. Start `claude` in a project." : "Unknown without the daemon.");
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

/** Says whether it worked. */
export async function loadHistory() {
  try {
    showRows("history", (await call("history")).map(historyRow), "No prompt has waited for a device yet.");
    return true;
  } catch (error) {
    showRows("history", [], explain(error));
    return false;
  }
}

/** @param {Answered} record */
function historyRow(record) {
  const { time, project, outcome, answer, answers, waited_ms } = record;
  const when = h("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
  const details = quiet(`${project} · `, when, ` · waited ${span(waited_ms / 1000)}`);
  const words = answers?.map((it) => h("p", {}, `${it.question} → `, h("b", {}, it.answer))) ?? [toolCall(record)];
  return row([...words, details], badge(capitalized(answer), TONES[outcome]));
}

let checks = 0;

/** Faults come first; all else is folded away. Says whether it worked. */
export async function loadFindings() {
  const number = ++checks;
  showFindings([], "Checking…");
  try {
    const findings = await call("doctor");
    const count = findings.filter(isFault).length;
    if (number === checks) showFindings(findings, count ? `${count} to look at.` : "No fault found.");
    return true;
  } catch (error) {
    if (number === checks) showFindings([], explain(error));
    return false;
  }
}

const isFault = (/** @type {Finding} */ { level }) => level === "failure" || level === "warning";

/**
 * @param {Finding[]} findings
 * @param {string} verdict
 */
function showFindings(findings, verdict) {
  const faults = ["failure", "warning"].flatMap((level) => findings.filter((it) => it.level === level));
  update(byId("findings"), faults.map(findingRow));
  update(byId("passed-findings"), findings.filter((it) => !isFault(it)).map(findingRow));
  byId("passed").hidden = faults.length === findings.length;
  byId("doctor-verdict").replaceChildren(...prose(verdict));
}

/** @param {Finding} finding */
function findingRow({ check, level, text, fix }) {
  return row(
    [h("b", {}, check), h("p", {}, ...prose(text)), fix && quiet("Fix: ", ...prose(fix))],
    badge(level === "ok" ? "OK" : capitalized(level), TONES[level]),
  );
}
