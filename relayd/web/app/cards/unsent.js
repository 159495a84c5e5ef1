// Keeps what was typed on a card whose prompt has closed without it, and a follow-up that was dropped.
// If the user is still typing, the focus moves here, so that the end of the sentence is kept too.

import { button, h, show } from "../dom.js";
import { currentToken } from "../link/pairing.js";
import { readableSession, state } from "../model/state.js";
import { redraw, redrawSoon } from "../redraw.js";
import { fragmentValue } from "../route.js";
import { draft, drafted, dropDrafts, load, saveDraft } from "../storage.js";

/** @import { Prompt } from "../model/state.js" */
/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextBox */

const UNSENT_DRAFT = "unsent";
/** The key of a draft in a card's text box, which begins with the prompt's id. */
const CARD_DRAFT = /^(?!session:)([^:]+):(?:reason|\d+:own)$/;

/** Not a WeakMap: a hidden page draws nothing, so a prompt may be long gone when we look. */
const textBoxes = /** @type {Map<Prompt, TextBox[]>} */ (new Map());
const keptWordsBox = drafted(UNSENT_DRAFT, h("textarea", { rows: "2", "aria-label": "Your words" }));

/** @param {Prompt} prompt @param {TextBox[]} boxes */
export function watchTextBoxes(prompt, boxes) {
  textBoxes.set(prompt, boxes);
}

/** @param {string} words */
export function keepWords(words) {
  if (words.trim()) saveDraft(UNSENT_DRAFT, (keptWordsBox.value += (keptWordsBox.value && "\n") + words));
}

export function unsentWords() {
  const box = keptWordsBox;
  const discard = () => {
    saveDraft(UNSENT_DRAFT, (box.value = ""));
    box.blur();
    redraw();
  };
  const element = h(
    "aside",
    { class: "strip unsent", "aria-label": "Kept words" },
    h("b", {}, "These words may not have got through. They are kept here, and go nowhere."),
    button({ class: "quiet" }, discard, "Discard"),
    box,
  );
  let token = currentToken();
  let hasLookedInStorage = false;
  box.addEventListener("blur", redrawSoon);

  /** @param {TextBox} inUse */
  const carryOnFrom = (inUse) => {
    show(element, true);
    // Move the focus before reading the old box, as that commits an unfinished IME composition.
    box.focus();
    keepWords(typedIn(inUse));
    box.setSelectionRange(box.value.length, box.value.length);
  };

  const takeFromEndedSession = () => {
    const [openId, inUse] = [fragmentValue("session"), document.querySelector(".composer textarea:focus")];
    const hasEnded = openId && !readableSession(openId) && !state.absent.has(openId);
    if (hasEnded && inUse instanceof HTMLTextAreaElement) carryOnFrom(inUse);
  };

  /** @param {Prompt} prompt @param {TextBox[]} boxes */
  const takeFrom = (prompt, boxes) => {
    const inUse = boxes.find((it) => it === document.activeElement);
    for (const it of boxes) if (it !== inUse && !wasDelivered(prompt, it.value)) keepWords(typedIn(it));
    if (inUse && !wasDelivered(prompt, inUse.value)) carryOnFrom(inUse);
  };

  /** A phone discards a page that is out of sight, and its prompts may close before the next load. */
  const takeFromStorage = () => {
    for (const key of Object.keys(load("drafts") ?? {})) {
      const id = CARD_DRAFT.exec(key)?.[1];
      if (!id || state.prompts.has(id)) continue;
      keepWords(draft(key));
      dropDrafts(key);
    }
  };

  const update = () => {
    // Drafts are deleted with their pairing, so read the draft again when the token changes.
    if (token !== currentToken()) [token, box.value] = [currentToken(), draft(UNSENT_DRAFT)];
    for (const [prompt, boxes] of textBoxes) {
      if (prompt.ending) takeFrom(prompt, boxes);
      if (prompt.ending || state.prompts.get(prompt.request.id) !== prompt) textBoxes.delete(prompt);
    }
    takeFromEndedSession();
    if (state.isCaughtUp && !hasLookedInStorage) takeFromStorage();
    hasLookedInStorage = state.isCaughtUp;
    show(element, box.value !== "" || box === document.activeElement);
  };
  return { element, update };
}

/** What the user typed, which excludes a form's default. @param {TextBox} box */
function typedIn({ value, defaultValue }) {
  return value === defaultValue ? "" : value;
}

/** @param {Prompt} prompt @param {string} words */
function wasDelivered({ sent, ending }, words) {
  const given = [sent?.message ?? [], ...Object.values(sent?.answers ?? {})].flat();
  return ending?.by === state.device && (Boolean(sent?.values) || given.some((it) => it.trim() === words.trim()));
}
