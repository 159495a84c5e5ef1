// The keyboard. A single key only moves or opens. A chord answers only the card that has the focus, and a new card never
// takes the focus by itself.

import { cardOf } from "../cards/card.js";
import { CHORDS, isComposing, shortcutLabel } from "../cards/chords.js";
import { isOnScreen } from "../dom.js";
import { state } from "../model/state.js";
import { redraw } from "../redraw.js";
import { goBack } from "../route.js";
import { changeSettings } from "../storage.js";
import { dropStrayKey, endTyping, isTextBox, noteTyping } from "./typing.js";

/** @import { Card } from "../cards/card.js" */

const HUD_CHORD = "Control+Shift+H";

export const KEYS = [
  [CHORDS.allow, "Allow, approve or answer"],
  [CHORDS.deny, "Deny"],
  [CHORDS.sendWords, "Send the reason"],
  ["Control+Shift+1…9", "Pick an option or a mode"],
  [CHORDS.numbered(0), "Next question"],
  [HUD_CHORD, "HUD mode"],
  ["j k", "Next, previous: card, question or session"],
  ["r", "Give a reason"],
  ["w", "Always…"],
  ["m", "More answers"],
  ["n", "Read all"],
  ["o", "Open its session"],
  ["f", "Follow up"],
  ["Esc", "Back"],
].map(([keys, meaning]) => [shortcutLabel(keys), meaning]);

/** Any other shortcut has a meaning of its own in a text box. */
const KEYS_IN_TEXT_BOXES = ["Escape", CHORDS.sendWords, CHORDS.allow, CHORDS.numbered(0)];

/** @param {string} selector @param {ParentNode} [within] */
function visible(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]).filter((it) => it.offsetParent);
}

/** @param {KeyboardEvent} event @param {() => void} openSettings */
export function handleKey(event, openSettings) {
  const { target } = event;
  if (!(target instanceof HTMLElement) || target.closest("dialog") || dropStrayKey(event)) return;
  const key = shortcutOf(event);
  // On Linux the deny chord deletes a line of text, which would erase the reason being typed.
  if (key === CHORDS.deny && target.closest("article")) event.preventDefault();
  if (!key || (isTextBox(target) && !KEYS_IN_TEXT_BOXES.includes(key))) return noteTyping(event);

  const card = [...state.prompts.values()].map(cardOf).find(({ element }) => element.contains(target));
  const action = (card && actionOnCard(card, key, target, event)) ?? actionOnPage(key, target, openSettings);
  if (!action) return noteTyping(event);
  event.preventDefault();
  endTyping();
  if (!event.repeat || ["j", "k"].includes(key)) action();
  redraw();
}

/** As `aria-keyshortcuts` spells it, or "" if it cannot be one. @param {KeyboardEvent} event */
function shortcutOf(event) {
  const { key, code, ctrlKey, metaKey, shiftKey } = event;
  // On a Mac, Command stands in for Control only with Enter: the system and the browser have most of the others.
  if (event.altKey || isComposing(event) || (metaKey && key !== "Enter")) return "";
  if (!ctrlKey && !metaKey) return key;
  const name = /^Digit(\d)$/.exec(code)?.[1] ?? (key.length === 1 ? key.toUpperCase() : key);
  return `Control+${shiftKey ? "Shift+" : ""}${name}`;
}

/** @param {Card} card @param {string} key @param {HTMLElement} target @param {KeyboardEvent} event */
function actionOnCard(card, key, target, event) {
  if (card.element.dataset.progress) return undefined;
  const buttons = visible("[aria-keyshortcuts]", card.element).filter((it) => it.ariaKeyShortcuts === key);
  const button = buttons.find((it) => it.ariaDisabled !== "true") ?? buttons.at(0);
  if (button?.matches(".answer")) return () => pressAnswer(card, button, target, event);
  // A panel opens even on a card that has just moved, or the reason typed next would have no box to land in.
  if (button) return card.controls.openerOf(button) ?? (() => button.click());
  if (key === CHORDS.numbered(0)) return () => nextQuestion(card.element, target);
  const number = Number(/^Control\+Shift\+([1-9])$/.exec(key)?.[1]);
  if (!number) return undefined;
  return () => {
    if (card.inputGuard.accepts(event)) pick(card.element, number, target);
  };
}

/** @param {Card} card @param {HTMLElement} button @param {HTMLElement} target @param {KeyboardEvent} event */
function pressAnswer(card, button, target, event) {
  // With the focus on Deny, a chord with Enter may well be meant for that.
  if (target.matches(".answer") && target !== button) return;
  if (!isOnScreen(button)) {
    button.scrollIntoView({ block: "nearest" });
    card.inputGuard.restart();
  } else if (card.inputGuard.accepts(event)) button.click();
}

/** @param {string} key @param {HTMLElement} target @param {() => void} openSettings */
function actionOnPage(key, target, openSettings) {
  /** @type {Record<string, () => void>} */
  const actions = {
    j: () => step(target, 1),
    k: () => step(target, -1),
    f: () => visible(".composer textarea")[0]?.focus(),
    v: () => visible(".composer .talk")[0]?.click(),
    l: () => visible(".session > header .read-aloud")[0]?.click(),
    // HUD mode takes a chord to enter, as single keys give answers in it.
    [HUD_CHORD]: () => changeSettings({ hud: true }),
    "?": openSettings,
    Escape: isTextBox(target) ? () => leaveTextBox(target) : goBack,
  };
  return actions[key];
}

/** @param {HTMLElement} box */
function leaveTextBox(box) {
  box.blur();
  (box.closest("article") ?? visible(".transcript")[0])?.focus();
}

/** @param {HTMLElement} from @param {number} direction */
function step(from, direction) {
  const question = from.closest(".questions fieldset");
  const neighbour = direction > 0 ? question?.nextElementSibling : question?.previousElementSibling;
  if (neighbour) return neighbour.querySelector("input")?.focus();
  const stops = [...visible(".card"), ...visible(".sessions .row")];
  const here = stops.findIndex((stop) => stop.contains(from));
  const next = stops[here < 0 ? 0 : here + direction];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

/** After the last question comes the first. @param {HTMLElement} card @param {HTMLElement} target */
function nextQuestion(card, target) {
  const questions = [...card.querySelectorAll(".questions fieldset")];
  const here = Math.max(0, questions.findIndex((it) => it.contains(target)));
  questions[(here + 1) % questions.length]?.querySelector("input")?.focus();
}

/**
 * Picks a plan's mode, or an option of the question that has the focus. After a single choice, the focus moves on.
 * @param {HTMLElement} card @param {number} number @param {HTMLElement} target
 */
function pick(card, number, target) {
  const modes = /** @type {HTMLSelectElement | null} */ (card.querySelector(".controls label:not([hidden]) select"));
  if (modes && number <= modes.length) {
    modes.selectedIndex = number - 1;
    modes.dispatchEvent(new Event("change", { bubbles: true }));
    modes.focus();
  }
  const question = target.closest(".questions fieldset") ?? card.querySelector(".questions fieldset");
  const input = question?.querySelectorAll("input")[number - 1];
  input?.click();
  const next = input?.type === "radio" && input.checked ? question?.nextElementSibling?.querySelector("input") : null;
  (next ?? input)?.focus();
}
