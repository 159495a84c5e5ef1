// The cards of a prompt. Each choice that allows comes after all the pages, or on a card that is opened from there.

import {
  FORM_ELSEWHERE,
  MODES,
  endingOf,
  shortened,
  subagentOf,
  timeLeft,
  titleOf,
  whereOf,
  withoutWarning,
} from "../app/labels.js";
import { answerChoice, formChoices, moreChoices, questionStep } from "../app/model/choices.js";
import { openPrompts, state } from "../app/model/state.js";
import { choiceLines } from "./cursor.js";
import { dictationCard } from "./dictation.js";
import { linkStatus } from "./link.js";
import { LINES_PER_PAGE, clipped, diffLines, exactLines, inPages, mostCharacters, proseLines } from "./text.js";

/** @import { Option, Question, Request } from "../app/model/protocol.js" */
/** @import { Prompt } from "../app/model/state.js" */
/** @import { Card, Choice } from "./cursor.js" */

const MOST_PAGES = 6;

/** @param {Prompt} prompt @returns {Card} */
export function promptCard(prompt) {
  const { request } = prompt;
  if (request.kind === "form") return formCard(prompt);
  const lines = wholeText(request);
  if (!lines || !(request.questions ?? []).every(hasRoom)) return tooLongCard(prompt);
  if (request.questions) return questionCard(prompt, 0, {});
  const isPlan = request.kind === "plan";
  const rules = exactLines((request.always ?? []).join("\n"));
  const offersAlways = request.canAlwaysAllow && Boolean(rules[0]) && rules.length <= LINES_PER_PAGE;
  const modes = (request.modes ?? []).map((mode) =>
    answerChoice(prompt, `Approve: ${MODES[mode] ?? mode}`, { decision: "allow", mode }),
  );
  const reason = request.reason && lines.length % LINES_PER_PAGE > 0 ? [clipped(`“${request.reason}`, "”")] : [];
  return cardOf(prompt, titleOf(request), [...lines, ...reason], () => [
    answerChoice(prompt, isPlan ? "Approve" : "Allow", { decision: "allow" }),
    answerChoice(prompt, isPlan ? "Keep planning" : "Deny", { decision: "deny" }),
    ...(offersAlways ? [{ label: "Always…", choose: () => alwaysCard(prompt, rules) }] : []),
    more(prompt, modes),
  ]);
}

/** All that must be seen before an allow, if that fits. @param {Request} request */
function wholeText(request) {
  const { kind, description, diff, truncated } = request;
  if (truncated || description.length + (diff?.length ?? 0) > mostCharacters(MOST_PAGES)) return undefined;
  const lines =
    kind === "plan" || kind === "question"
      ? proseLines(description).filter(Boolean)
      : [...warningLines(request), ...exactLines(withoutWarning(request))];
  if (diff !== undefined) lines.push(...(diff ? diffLines(diff) : ["(no text)"]));
  return lines.length <= MOST_PAGES * LINES_PER_PAGE ? lines : undefined;
}

/** @param {Request} request */
function warningLines({ warning }) {
  return warning ? proseLines(`! WARNING: ${warning}`) : [];
}

/** @param {Prompt} prompt */
function formCard(prompt) {
  const question = shortened(prompt.request.description, mostCharacters(1));
  const lines = proseLines(`${question}\n\n${FORM_ELSEWHERE}`);
  return cardOf(prompt, titleOf(prompt.request), lines, () => formChoices(prompt));
}

/** @param {Prompt} prompt */
function tooLongCard(prompt) {
  const start = exactLines(withoutWarning(prompt.request).slice(0, 500)).slice(0, LINES_PER_PAGE - 3);
  const lines = ["Too long to show here. Answer it in the terminal.", "", ...start, "…"];
  lines.unshift(...warningLines(prompt.request));
  return cardOf(prompt, titleOf(prompt.request), lines, () => [
    answerChoice(prompt, "Deny", { decision: "deny" }),
    more(prompt, []),
  ]);
}

/** @param {Prompt} prompt @param {string[]} rules The rules fit one page, so they are in view with the choice. */
function alwaysCard(prompt, rules) {
  return cardOf(prompt, "Allow, and add", rules, () => [
    answerChoice(prompt, "Always allow", { decision: "allow_always" }),
  ]);
}

/** @param {Prompt} prompt @param {Choice[]} first @returns {Choice} */
function more(prompt, first) {
  const choices = () => [...first, ...moreChoices(prompt)];
  return {
    label: "More…",
    choose: () => ({ ...cardOf(prompt, titleOf(prompt.request), [], choices), layout: "list" }),
  };
}

/** @param {Option} option @param {string} box */
function optionText({ label, description, preview }, box) {
  return box + label + (preview ? " (has a preview)" : "") + (description ? `: ${description}` : "");
}

/** Each preview begins a page. @param {Prompt} prompt @param {Option[]} options @returns {Card} */
function previewsCard(prompt, options) {
  const most = MOST_PAGES * LINES_PER_PAGE;
  const pages = options.flatMap(({ label, preview }) => {
    if (!preview) return [];
    const lines = proseLines(`${label}:\n${preview}`.slice(0, mostCharacters(MOST_PAGES + 1)));
    return inPages(lines.length > most ? [...lines.slice(0, most - 1), "… The rest is in the terminal."] : lines);
  });
  const back = { label: "Double tap: back to the options", choose() {} };
  return { ...cardOf(prompt, "Previews", [], () => []), pages: () => pages, onTap: () => back };
}

/** Whether each option can be in view whole. @param {Question} question */
function hasRoom({ options }) {
  const fits = (/** @type {string} */ text) =>
    text.length <= mostCharacters(1) && choiceLines(text).length <= LINES_PER_PAGE;
  return options.every((option) => fits(optionText(option, "□ ")));
}

/** @param {Prompt} prompt @param {number} index @param {Record<string, string[]>} earlier @returns {Card} */
function questionCard(prompt, index, earlier) {
  const askNext = (/** @type {typeof earlier} */ answers) => questionCard(prompt, index + 1, answers);
  const step = questionStep(prompt, index, earlier, askNext);
  const { question, title, multiSelect, options, ticked, submit, pick, done } = step;
  /** @param {Option} option @param {number} at @returns {Choice} */
  const offer = (option, at) => ({
    id: String(at),
    label: optionText(option, multiSelect ? (ticked.has(option.label) ? "■ " : "□ ") : ""),
    choose: () => pick(option.label),
  });
  const isObsolete = () => Boolean(prompt.ending) || !state.prompts.has(prompt.request.id);
  const speak = () => dictationCard("", (text) => submit([...ticked, text]), isObsolete);
  const previews = { label: "Show the previews…", choose: () => previewsCard(prompt, options) };
  const card = cardOf(prompt, title, proseLines(question), () => [
    ...options.map(offer),
    ...(options.some((it) => it.preview) ? [previews] : []),
    ...(multiSelect ? [{ label: "Done", choose: done }] : []),
    ...(state.voice.includes("listen") ? [{ label: "Say an answer…", choose: speak }] : []),
    answerChoice(prompt, "Decline", { decision: "deny" }),
    more(prompt, []),
  ]);
  return { ...card, layout: "list" };
}

/** @param {Prompt} prompt @param {string} title @param {string[]} lines @param {() => Choice[]} choices @returns {Card} */
function cardOf(prompt, title, lines, choices) {
  const { request } = prompt;
  const pages = inPages(lines);
  const behind = () => !prompt.ending && openPrompts().length > 1 && `${openPrompts().length - 1} more`;
  const who = request.agent && `subagent ${subagentOf(request)}`;
  const left = () => timeLeft(prompt) && `${timeLeft(prompt)} left`;
  return {
    prompt,
    choices,
    holdsFront: true,
    title: () => [title, left(), prompt.problem, whereOf(request), who, behind()].filter(Boolean).join(" · "),
    pages: () => pages,
    status: () => endingOf(prompt) || linkStatus() || (prompt.sent ? "Sending…" : ""),
    isOver: () => !state.prompts.has(request.id),
  };
}
