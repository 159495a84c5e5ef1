// The keyboard. A key answers only the card that has the focus, and a new card never takes the focus by itself.

import { redraw } from "../redraw.js";
import { goHome } from "../route.js";
import { changeSettings } from "../storage.js";

export const KEYS = [
  ["j k", "Next, previous"],
  ["a", "Allow or answer"],
  ["d", "Deny"],
  ["r", "Give a reason"],
  ["w", "Always"],
  ["m", "More answers"],
  ["n", "Read on"],
  ["1 … 9", "Pick an option"],
  ["o", "Open its session"],
  ["f", "Follow up"],
  ["Esc", "Back"],
  ["h", "HUD mode"],
];

/** @param {string} selector @param {ParentNode} [within] */
function visible(selector, within = document) {
  return [...within.querySelectorAll(selector)].flatMap((it) =>
    it instanceof HTMLElement && it.offsetParent ? [it] : [],
  );
}

/** @param {KeyboardEvent} event @param {() => void} openSettings */
export function handleKey(event, openSettings) {
  const { target } = event;
  if (!(target instanceof HTMLElement) || event.altKey || event.isComposing || target.closest("dialog")) return;
  const key = (event.ctrlKey || event.metaKey ? "Control+" : "") + event.key;
  const isTyping = target.matches("textarea, select, input[type=text]");
  if (isTyping && key !== "Escape" && key !== "Control+Enter") return;

  const card = target.closest("article");
  const action = (card && actionOnCard(card, key, target)) ?? actionOnPage(key, target, isTyping, openSettings);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || ["j", "k", "n"].includes(key)) action();
}

/** @param {HTMLElement} card @param {string} key @param {HTMLElement} target */
function actionOnCard(card, key, target) {
  if (/^[1-9]$/.test(key)) return () => pick(card, Number(key), target);
  const buttons = visible("[aria-keyshortcuts]", card).filter((it) => it.getAttribute("aria-keyshortcuts") === key);
  const button = buttons.find((it) => it.getAttribute("aria-disabled") !== "true") ?? buttons[0];
  if (!button) return undefined;
  return () => {
    // What is off screen is not answered, only brought back.
    const { top, bottom } = card.getBoundingClientRect();
    if (top < innerHeight && bottom > 0) button.click();
    else card.scrollIntoView({ block: "nearest" });
  };
}

/** @param {string} key @param {HTMLElement} target @param {boolean} isTyping @param {() => void} openSettings */
function actionOnPage(key, target, isTyping, openSettings) {
  /** @type {Record<string, () => void>} */
  const actions = {
    j: () => step(target, 1),
    k: () => step(target, -1),
    f: () => visible(".composer textarea")[0]?.focus(),
    v: () => visible(".composer .talk")[0]?.click(),
    l: () => visible(".session > header .hear")[0]?.click(),
    h: () => {
      changeSettings({ hud: true });
      redraw();
    },
    "?": openSettings,
    Escape: isTyping ? () => (target.closest("article") ?? visible(".transcript")[0])?.focus() : goHome,
  };
  return actions[key];
}

/** @param {HTMLElement} from @param {number} direction */
function step(from, direction) {
  const stops = [...visible(".card"), ...visible(".sessions .row")];
  const here = stops.findIndex((stop) => stop.contains(from));
  const next = stops[here < 0 ? 0 : here + direction];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

/**
 * Picks in the question that has the focus, and moves on from one that takes a single answer.
 * @param {HTMLElement} card @param {number} number @param {HTMLElement} target
 */
function pick(card, number, target) {
  const question = target.closest("fieldset") ?? card.querySelector("fieldset");
  const input = question?.querySelectorAll("input")[number - 1];
  input?.click();
  const next = input?.type === "radio" && input.checked ? question?.nextElementSibling?.querySelector("input") : null;
  (next ?? input)?.focus();
}
