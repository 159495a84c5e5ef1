// The microphone beside each field. What it hears is put in the field, as if typed, for the user to read and send.

import { cardOf } from "../cards/card.js";
import { button, h, setAttribute, setText, show, viewsOf } from "../dom.js";
import { icon, lineIcon } from "../icons.js";
import { noteActivity } from "../model/prompts.js";
import { state } from "../model/state.js";
import { redrawSoon } from "../redraw.js";
import { Dictation, LONGEST_MS } from "./dictation.js";
import { HoldButton } from "./hold-button.js";

/** @import { Prompt } from "../model/state.js" */

const MICROPHONE = "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21";
const HOW = "Hold to talk, or press to start and again to finish";
const COUNTDOWN_MS = 10_000;

/** Fields with a dictation under way, even if they have left the page since. @type {Set<DictationField>} */
const busy = new Set();

function recording() {
  return [...busy].find((it) => it.dictation?.hasMicrophone)?.dictation;
}

class DictationField {
  /** @type {Prompt | undefined} */
  prompt;
  /** @type {Dictation | undefined} */
  dictation;
  #box;
  #field;
  #hasDictated = false;
  #button = h(
    "button",
    { type: "button", class: "voice talk secondary round", "aria-label": "Talk", title: HOW, "aria-keyshortcuts": "v" },
    lineIcon("microphone", MICROPHONE),
  );
  #hold = new HoldButton(this.#button, {
    press: (isMouse) => this.#press(isMouse),
    release: () => this.dictation?.finish(),
    cancel: () => recording()?.cancel(),
    changed: redrawSoon,
  });
  #doing = h("b");
  #hint = h("small");
  #cancel = button(
    { class: "voice quiet square", "aria-label": "Cancel the recording" },
    () => this.#refocus(this.#cancel)?.cancel(),
    icon("close"),
  );
  #cover = h("div", { class: "dictating" }, h("span", {}, this.#doing, this.#hint), this.#cancel);
  #remark = h("span");
  #retry = button({ class: "voice quiet" }, () => this.#tryAgain(), "Try again");
  #note = h("p", { class: "remark" }, this.#remark, this.#retry);
  /** A field of one line hides most of a long answer. */
  #whole = h("p", { class: "whole", "aria-hidden": "true" });

  /** @param {Element} box */
  constructor(box) {
    this.#box = box;
    this.#field = /** @type {HTMLInputElement | HTMLTextAreaElement} */ (box.firstElementChild);
    box.append(this.#cover, this.#button, this.#note, this.#whole);
    this.#field.addEventListener("input", ({ isTrusted }) => {
      if (isTrusted && !busy.has(this)) this.dictation = undefined;
    });
  }

  layOut() {
    const [dictation, field] = [this.dictation, this.#field];
    if (busy.has(this) && this.prompt?.ending) dictation?.cancel();
    else if (dictation?.words) this.#insert(dictation);
    const phase = dictation?.phase ?? "over";
    if (phase === "over") busy.delete(this);

    const [doing, hint] = this.#progress();
    setAttribute(this.#box, "data-phase", dictation?.hasMicrophone && this.#hold.hasSlidOff ? "leaving" : phase);
    setAttribute(this.#button, "aria-pressed", String(Boolean(dictation?.hasMicrophone)));
    show(this.#button, state.voice.includes("listen"));
    show(this.#cover, phase !== "over");
    show(this.#cancel, !this.#hold.by);
    setText(this.#doing, doing);
    setText(this.#hint, hint);
    show(this.#note, Boolean(dictation?.remark));
    setAttribute(this.#note, "data-failed", dictation?.hasFailed);
    setText(this.#remark, dictation?.remark ?? "");
    show(this.#retry, Boolean(dictation?.failedRecording));
    setText(this.#whole, this.#hasDictated && field.scrollWidth > field.clientWidth ? field.value : "");
  }

  /** @returns {[doing: string, hint: string]} */
  #progress() {
    const { phase, elapsedMs = 0 } = this.dictation ?? {};
    const { by, hasSlidOff } = this.#hold;
    if (phase === "writing") return ["Writing it down…", ""];
    if (hasSlidOff) return ["Let go to cancel", ""];
    if (phase !== "listening") return ["Starting the microphone…", ""];
    const left = LONGEST_MS - elapsedMs;
    const time = left < COUNTDOWN_MS ? `${Math.ceil(left / 1000)} s left` : `${Math.floor(elapsedMs / 1000)} s`;
    const hint = by === "pointer" ? "Slide away to cancel" : by ? "Let go to finish" : "Press again to finish";
    return [`Listening · ${time}`, hint];
  }

  /** @param {boolean} isMouse */
  #press(isMouse) {
    if (recording()) return recording()?.finish();
    if (busy.has(this)) return;
    if (isMouse) this.#field.focus({ preventScroll: true });
    this.dictation = new Dictation(() => {
      if (this.prompt) noteActivity(this.prompt);
      // Stop recording if the button is hidden: the user must see an open microphone.
      if (!this.#button.offsetParent) this.dictation?.finish();
    });
    busy.add(this);
    redrawSoon();
  }

  #tryAgain() {
    busy.add(this);
    this.#refocus(this.#retry)?.retry();
  }

  /** @param {Element} leaving A button that is about to go. */
  #refocus(leaving) {
    if (document.activeElement === leaving) this.#button.focus({ preventScroll: true });
    return this.dictation;
  }

  /** Inserts the words at the caret, or else at the end, and replaces nothing. @param {Dictation} dictation */
  #insert(dictation) {
    const field = this.#field;
    const at = (field === document.activeElement ? field.selectionEnd : null) ?? field.value.length;
    const [before, after] = [field.value.slice(0, at), field.value.slice(at)];
    const words = dictation.words.replace(/\s+/g, " ");
    field.setRangeText((/\S$/.test(before) ? " " : "") + words + (/^\S/.test(after) ? " " : ""), at, at, "end");
    if (!after) field.scrollTop = field.scrollHeight;
    [dictation.words, this.#hasDictated] = ["", true];
    field.dispatchEvent(new Event("input", { bubbles: true }));
    // A tap that was on its way must not send words that have only just appeared.
    if (this.prompt) cardOf(this.prompt).inputGuard.restart();
  }
}

const dictationFieldOf = viewsOf((/** @type {Element} */ box) => new DictationField(box));

/** @param {HTMLElement} page @param {Prompt[]} prompts The prompts on the page. */
export function layOutDictation(page, prompts) {
  for (const prompt of prompts)
    for (const box of cardOf(prompt).element.querySelectorAll(".field")) dictationFieldOf(box).prompt = prompt;
  for (const field of new Set([...busy, ...[...page.querySelectorAll(".field")].map(dictationFieldOf)])) field.layOut();
}

export function dropDictations() {
  for (const { dictation } of busy) dictation?.cancel();
}

// Escape cancels a recording. Listen in the capture phase, or the page would take Escape to mean back.
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Escape" || !recording()) return;
    event.stopPropagation();
    recording()?.cancel();
  },
  true,
);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) recording()?.finish();
});
