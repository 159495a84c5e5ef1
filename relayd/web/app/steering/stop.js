// Stopping a session's turn, what still runs meanwhile, and ending a session that a device has started.

import { copyButton } from "../code/copy.js";
import { button, enable, h, setChildren, setText, show, viewsOf } from "../dom.js";
import { icon } from "../icons.js";
import { ask } from "../link/requests.js";
import { displayText } from "../model/notices.js";
import { state } from "../model/state.js";
import { redraw } from "../redraw.js";

/** @import { RunningCommand } from "../model/protocol.js" */
/** @import { Session } from "../model/state.js" */

/** Asks for something that has no result to show, and says so if it fails. @param {object} request */
export async function order(request) {
  const reply = await ask(request);
  if (!reply.ok) displayText(reply.message);
  redraw();
  return reply.ok;
}

/** A session on another machine can be stopped only from one of its prompts. @param {Session} session */
export function canStop({ info, facts, ended }) {
  return ["working", "waiting"].includes(info.state) && !info.host && !ended && !facts?.stop;
}

/** @param {Session} session */
export function stopTurn({ info }) {
  void order({ type: "stop_turn", session: info.id });
}

/** @param {() => Session | undefined} current */
export function stopButton(current) {
  const stop = () => {
    const session = current();
    if (session) stopTurn(session);
  };
  const element = button({ class: "quiet stop" }, stop, icon("stop"), "Stop");
  const update = () => {
    const session = current();
    show(element, session !== undefined && canStop(session));
    enable(element, state.link === "live");
  };
  return { element, update };
}

/** A button that asks once more, by changing its words. @param {string} label @param {object} request */
function confirmedButton(label, request) {
  const press = () => (element.textContent === label ? setText(element, `Yes, ${label.toLowerCase()}`) : order(request));
  const element = button({ class: "secondary warn" }, press, label);
  element.addEventListener("blur", () => setText(element, label));
  return element;
}

/** Below the story. @param {Session} session */
function steeringPanel(session) {
  const { id } = session.info;
  const words = h("p", { role: "status" });
  const element = h("div", { class: "steering" });
  /** By call, so that a redraw does not undo a first press. @type {Map<string, HTMLElement>} */
  const rows = new Map();
  const rowOf = (/** @type {RunningCommand} */ { call, command, canEnd }) => {
    const key = `${call} ${canEnd}`;
    const end = () => confirmedButton("End it", { type: "end_command", session: id, call });
    const row = rows.get(key) ?? h("div", {}, h("p", {}, "Still running: ", h("code", {}, command)), canEnd && end());
    rows.set(key, row);
    return row;
  };
  /** @type {HTMLElement | undefined} */
  let origin;

  const update = () => {
    const { stop, stillRunning = [], attach } = (!session.ended && session.facts) || {};
    setText(words, stop === "stopping" ? "Stopping. No further call will run." : "Stopped. Send a message to go on.");
    if (attach) {
      const command = h("p", {}, "At the desk: ", h("code", {}, attach));
      const end = confirmedButton("End session", { type: "end_session", session: id });
      origin ??= h("div", {}, command, copyButton("Copy the command", attach), end);
    }
    setChildren(element, [...(stop ? [words] : []), ...stillRunning.map(rowOf), ...(attach && origin ? [origin] : [])]);
    return element;
  };
  return update;
}

export const steeringPanelOf = viewsOf(steeringPanel);
