// The keys that answer. Each is a chord, since any single key may be part of a sentence that was meant for elsewhere.

/** As `aria-keyshortcuts` spells them. Ctrl+Enter sends words in many apps, so it never allows. */
export const CHORDS = {
  allow: "Control+Shift+Enter",
  deny: "Control+Shift+Backspace",
  sendWords: "Control+Enter",
  numbered: (/** @type {number} */ number) => `Control+Shift+${number}`,
};

const LIST_KEYS = /^(Enter|Arrow.*|Home|End|Page.*)$/;

/** A shortcut as the user reads it. @param {string} shortcut */
export function shortcutLabel(shortcut) {
  return shortcut.replace("Control", "Ctrl");
}

/** Safari ends a composition just before the Enter that confirms it, and marks that key only by its code. */
export function isComposing(/** @type {KeyboardEvent} */ event) {
  return event.isComposing || event.keyCode === 229;
}

/** Whether a text box would take the key as a character. Windows reports AltGr as Ctrl and Alt. */
export function isCharacter(/** @type {KeyboardEvent} */ { key, ctrlKey, altKey, metaKey }) {
  return [...key].length === 1 && !metaKey && (!ctrlKey || altKey);
}

/**
 * Keeps Enter and Space from pressing a button, and typing or scrolling from changing a closed list.
 * A screen reader's click still works, and Alt+Down still opens the list.
 * @template {HTMLElement} Control
 * @param {Control} control
 */
export function withoutBareKeys(control) {
  /** @param {KeyboardEvent} event */
  const block = (event) => {
    const wouldAct =
      control instanceof HTMLSelectElement
        ? isCharacter(event) || (LIST_KEYS.test(event.key) && !event.altKey)
        : event.key === "Enter" || event.key === " ";
    if (wouldAct) event.preventDefault();
  };
  control.addEventListener("keydown", block);
  // Space presses a button on keyup, so block that too.
  control.addEventListener("keyup", block);
  return control;
}
