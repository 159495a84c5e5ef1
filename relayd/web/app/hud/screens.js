// What the HUD can show. Each screen is something to read, with choices below it.

import { content, formatted, grants, isTooLong, optionWords, preview } from "../cards/content.js";
import { h, viewsOf } from "../dom.js";
import { FORM_ELSEWHERE, MODES, activityOf, gistOf, shortened, subagentOf, titleOf, whereOf } from "../labels.js";
import { answerChoice, formChoices, moreChoices, questionStep } from "../model/choices.js";
import { dismiss, titleOfNotice } from "../model/notices.js";
import { absenceInWords } from "../model/sessions.js";
import { openPrompts, state } from "../model/state.js";
import { canStop, stopTurn } from "../steering/stop.js";
import { changeSettings } from "../storage.js";
import { byNeed, isUnread } from "../unread.js";
import { emptyInboxText } from "../views/inbox.js";

/** @import { Answer, Option } from "../model/protocol.js" */
/** @import { Notice, Prompt } from "../model/state.js" */

/**
 * @typedef {object} Choice
 * @property {string} id Stays the same as the list around it changes.
 * @property {string} label
 * @property {string} [detail]
 * @property {boolean} [needsReading] It can be chosen only on the last page of the screen's body.
 * @property {boolean} [allows] It gives an allow or part of one, so an Enter in a burst of keys does not choose it.
 * @property {boolean} [isOff]
 * @property {boolean} [isTicked]
 * @property {() => Screen | void} choose Returns the screen to go on to, if any.
 *
 * @typedef {object} Screen
 * @property {() => string} title
 * @property {HTMLElement} [body]
 * @property {() => Choice[]} choices
 * @property {Prompt} [prompt]
 * @property {Notice} [notice]
 * @property {string} [session] Whose story it shows.
 */

/** A longer option might not fit on the screen as a choice, so it is paged through above. */
const LONGEST_CHOICE = 120;

/** @returns {Screen} */
export function homeScreen() {
  return {
    title: () => (openPrompts().length > 0 ? "Needs you" : emptyInboxText()[0]),
    choices: () => [
      ...openPrompts().map((prompt) => ({
        id: prompt.request.id,
        label: gistOf(prompt.request),
        detail: `${titleOf(prompt.request)} · ${whereOf(prompt.request)}`,
        choose: () => promptScreen(prompt),
      })),
      ...byNeed(state.sessions.values()).map(({ info, facts }) => ({
        id: info.id,
        label: info.title,
        detail: activityOf({ info, facts }) + (isUnread(info) ? " · unread" : ""),
        choose: () => sessionScreen(info.id),
      })),
      choice("Leave HUD mode", () => changeSettings({ hud: false })),
    ],
  };
}

/** @param {Notice} notice @returns {Screen} */
export function noticeScreen(notice) {
  const choices = [choice("Dismiss", () => dismiss(notice))];
  return { notice, title: () => titleOfNotice(notice), body: h("p", {}, notice.text), choices: () => choices };
}

/** @param {string} session @returns {Screen} */
function sessionScreen(session) {
  return {
    session,
    title: () => state.sessions.get(session)?.info.title ?? absenceInWords(),
    choices: () => {
      const shown = state.sessions.get(session);
      return shown && canStop(shown) ? [choice("Stop", () => stopTurn(shown))] : [];
    },
  };
}

/** The same screen each time, so that a prompt that was set aside keeps its place and its ticks. */
export const promptScreen = viewsOf(firstScreen);

/** @param {Prompt} prompt @returns {Screen} */
function firstScreen(prompt) {
  const { request } = prompt;
  if (request.kind === "form") return formScreen(prompt);
  if (request.questions && !isTooLong(request)) return questionScreen(prompt, 0, {});
  const body = h(
    "div",
    {},
    request.agent && h("p", { class: "agent" }, `Subagent ${subagentOf(request)}`),
    content(request),
    request.reason && h("p", { class: "reason" }, h("q", {}, request.reason)),
  );
  const isPlan = request.kind === "plan";
  const allow = allowing(prompt, isPlan ? "Approve" : "Allow", { decision: "allow" });
  const deny = answerChoice(prompt, isPlan ? "Keep planning" : "Deny", { decision: "deny" });
  const more = choice("More…", () => moreScreen(prompt));
  const further = isPlan
    ? Boolean(request.modes?.length) && choice("Approve in a mode…", () => modeScreen(prompt))
    : request.canAlwaysAllow && choice("Always…", () => alwaysScreen(prompt));
  const choices = isTooLong(request)
    ? [deny, more]
    : [allow, deny, ...(further ? [{ ...further, needsReading: true }] : []), more];
  return { prompt, title: () => titleOf(request), body, choices: () => choices };
}

/** @param {Prompt} prompt @returns {Screen} */
function formScreen(prompt) {
  const { request } = prompt;
  const question = isTooLong(request) ? content(request) : h("p", { class: "asked" }, request.description);
  const body = h("div", {}, question, h("p", { class: "reason" }, FORM_ELSEWHERE));
  return { prompt, title: () => titleOf(request), body, choices: () => formChoices(prompt) };
}

/** @param {Prompt} prompt @returns {Screen} */
function alwaysScreen(prompt) {
  const choices = [allowing(prompt, "Always allow", { decision: "allow_always" })];
  return { prompt, title: () => "Allow, and add", body: grants(prompt.request), choices: () => choices };
}

/** @param {Prompt} prompt @returns {Screen} */
function modeScreen(prompt) {
  const choices = (prompt.request.modes ?? []).map((mode) =>
    allowing(prompt, MODES[mode] ?? mode, { decision: "allow", mode }),
  );
  return { prompt, title: () => "Approve, and then", choices: () => choices };
}

/** @param {Prompt} prompt @returns {Screen} */
function moreScreen(prompt) {
  return { prompt, title: () => titleOf(prompt.request), choices: () => moreChoices(prompt) };
}

/** @param {Prompt} prompt @param {number} index @param {Record<string, string[]>} earlier @returns {Screen} */
function questionScreen(prompt, index, earlier) {
  const askNext = (/** @type {typeof earlier} */ answers) => questionScreen(prompt, index + 1, answers);
  const { question, title, multiSelect, options, ticked, pick, done } = questionStep(prompt, index, earlier, askNext);
  return {
    prompt,
    title: () => title,
    body: h("div", {}, h("div", { class: "asked" }, formatted(question)), options.filter(needsPaging).map(optionInFull)),
    choices: () => [
      ...options.map((option, position) => ({
        id: String(position),
        label: shortened(option.label, LONGEST_CHOICE),
        detail: needsPaging(option) ? "As shown above" : option.description,
        needsReading: true,
        allows: !multiSelect,
        isTicked: multiSelect ? ticked.has(option.label) : undefined,
        choose: () => pick(option.label),
      })),
      // "Done" shows from the start: appearing with the first tick, it would take the place of the option just tapped.
      ...(multiSelect ? [{ ...choice("Done", done), allows: true, isOff: ticked.size === 0 }] : []),
      answerChoice(prompt, "Decline", { decision: "deny" }),
      choice("More…", () => moreScreen(prompt)),
    ],
  };
}

/** @param {Option} option */
function needsPaging(option) {
  const words = option.label + option.description;
  return Boolean(option.preview) || words.length > LONGEST_CHOICE || words.includes("\n");
}

/** @param {Option} option */
function optionInFull(option) {
  return h("div", { class: "in-full" }, optionWords(option), preview(option));
}

/** @param {string} label @param {Choice["choose"]} choose @returns {Choice} */
function choice(label, choose) {
  return { id: label, label, choose };
}

/** @param {Prompt} prompt @param {string} label @param {Answer} given */
function allowing(prompt, label, given) {
  return { ...answerChoice(prompt, label, given), needsReading: true, allows: true };
}
