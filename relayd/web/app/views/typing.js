// Tells typing from shortcuts. Typing lands on the page if its text box has gone, or it was meant for another window.

import { isCharacter, isComposing } from "../cards/chords.js";

/** A longer pause than this ends a sentence. */
const PAUSE_MS = 1500;
/** A form's drop-down list counts as a text box, as typing picks from it. */
const TEXT_BOXES = "textarea, input[type=text], .form :is(select, input:not([type=checkbox]))";

let typedAt = -Infinity;

/** @param {EventTarget | null} target */
export function isTextBox(target) {
  return target instanceof Element && target.matches(TEXT_BOXES);
}

/** Call it for a key that is no shortcut. @param {KeyboardEvent} event */
export function noteTyping(event) {
  // Outside a text box, Space scrolls or presses a button.
  if (isComposing(event) || (isCharacter(event) && (event.key !== " " || isTextBox(event.target))))
    typedAt = event.timeStamp;
}

/** Swallows the key if it goes on with a sentence outside any text box, and says so. @param {KeyboardEvent} event */
export function dropStrayKey(event) {
  if (event.key === "Escape" || event.key === "Tab") endTyping();
  if (isTextBox(event.target) || event.timeStamp - typedAt > PAUSE_MS) return false;
  if (isCharacter(event)) typedAt = event.timeStamp;
  if (isCharacter(event) || event.key === "Enter" || event.key.startsWith("Arrow")) event.preventDefault();
  return true;
}

export function endTyping() {
  typedAt = -Infinity;
}

addEventListener("pointerdown", endTyping, true);
