// A card, and the wearer's place in it: first its pages, then its choices.

import { LINES_PER_PAGE, clipped, proseLines } from "./text.js";

/** @import { Notice, Prompt } from "../app/model/state.js" */
/** @import { Frame } from "./lens.js" */

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} [id] If the label can change.
 * @property {() => Card | void} choose Returns the card to go on to, if any.
 *
 * @typedef {object} Card
 * @property {() => string} title
 * @property {() => string[][]} pages
 * @property {() => Choice[]} [choices]
 * @property {() => Choice | undefined} [onTap] For a card with no choices. Its label is the footer.
 * @property {() => string} [status] Takes the place of the choices.
 * @property {() => boolean} [isOver]
 * @property {() => Card | undefined} [successor] Takes its place, once there is one.
 * @property {() => void} [onClose]
 * @property {"list" | "story"} [layout] A list has its choices in the body. A story's pages run from the newest back.
 * @property {boolean} [holdsFront] A new prompt waits behind it.
 * @property {Prompt} [prompt]
 * @property {Notice} [notice]
 */

const [SELECTED, UNSELECTED] = ["▶ ", "     "];

/** @param {string} label */
export function choiceLines(label) {
  return proseLines(label, UNSELECTED);
}

export class Cursor {
  page = 0;
  /** The id of the selected choice. */
  selected = "";
  /** @type {string[][]} */
  #pages = [];

  /** @param {Card} card */
  constructor(card) {
    this.card = card;
  }

  /** @returns {Frame} */
  frame() {
    // An earlier page of a story stays still while it is read.
    if (this.page === 0) this.#pages = this.card.pages();
    const choices = this.#choices();
    if (!this.#chosen()) this.selected = "";
    const isCounted = this.#pages.length > 1 && this.card.layout !== "story";
    const title = clipped(this.card.title(), isCounted ? `  ${this.page + 1}/${this.#pages.length}` : "");
    const body = this.card.layout === "list" ? this.#list(choices) : this.#pages[this.page];
    return [title, body.join("\n"), clipped(this.card.status?.() || this.#footer(choices))];
  }

  /** One step through the pages, and on through the choices. @param {1 | -1} step */
  move(step) {
    const choices = this.#choices();
    const at = choices.findIndex((it) => idOf(it) === this.selected);
    if (at < 0 && (step < 0 || choices.length === 0))
      this.#turnTo(this.page + (this.card.layout === "story" ? -step : step));
    else if (at + step < choices.length) this.selected = at + step < 0 ? "" : idOf(choices[at + step]);
  }

  tap() {
    if (this.card.layout === "story" && this.page > 0) return this.#turnTo(0);
    if (!this.#isAtEnd()) return this.move(1);
    return (this.#chosen() ?? this.card.onTap?.())?.choose();
  }

  /** @param {number} page */
  #turnTo(page) {
    this.page = Math.max(0, Math.min(page, this.#pages.length - 1));
  }

  #isAtEnd() {
    return this.card.layout === "story" || this.page === this.#pages.length - 1;
  }

  #choices() {
    return this.#isAtEnd() && !this.card.status?.() ? (this.card.choices?.() ?? []) : [];
  }

  #chosen() {
    return this.#choices().find((it) => idOf(it) === this.selected);
  }

  /** The page and the choices under it, scrolled so that all of the selected one is in view. @param {Choice[]} choices */
  #list(choices) {
    const lines = [...this.#pages[this.page]];
    let end = LINES_PER_PAGE;
    for (const choice of choices) {
      const isSelected = idOf(choice) === this.selected;
      lines.push(...choiceLines(choice.label).map((line, at) => (isSelected && !at ? SELECTED : UNSELECTED) + line));
      if (isSelected) end = Math.max(end, lines.length);
    }
    return lines.slice(end - LINES_PER_PAGE, end);
  }

  /** @param {Choice[]} choices */
  #footer(choices) {
    if (this.card.layout === "story" && this.page > 0) return "Earlier. Tap: back to now";
    if (!this.#isAtEnd()) return "Swipe down to read on";
    if (choices.length === 0) return this.card.onTap?.()?.label ?? "";
    if (this.card.layout === "list") return this.selected ? "Tap to choose" : "Swipe down to select";
    const row = choices.map((it) => (idOf(it) === this.selected ? SELECTED : UNSELECTED) + it.label).join("  ");
    return this.selected ? row : `Swipe ↓${row}`;
  }
}

/** @param {Choice} choice */
function idOf({ id, label }) {
  return id ?? label;
}
