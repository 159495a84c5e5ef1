// One prompt as a card: who asks, what and why, and the answers.

import { announce } from "../device/attention.js";
import { button, h, screenReaderText, setAttribute, setText, show, viewsOf } from "../dom.js";
import { icon } from "../icons.js";
import { progressOf, subagentOf, timeLeft, titleOf, waitedFor, whereOf } from "../labels.js";
import { noteActivity, refuse, sendAnswer } from "../model/prompts.js";
import { canAnswer, state } from "../model/state.js";
import { redraw, redrawSoon } from "../redraw.js";
import { openPage, openSession } from "../route.js";
import { content, isTooLong } from "./content.js";
import { Controls } from "./controls.js";
import { serverForm } from "./form.js";
import { InputGuard } from "./input-guard.js";
import { questionForm } from "./questions.js";
import { watchTextBoxes } from "./unsent.js";

/** @import { Prompt } from "../model/state.js" */

const LONGEST_LEADING_REASON = 200;
/** Taller content shows only its start in a list, and is allowed on a page of its own. */
const TALLEST_IN_LIST_PX = 320;
const HARMLESS = ".read-all, [data-clipped], .copy, .voice, [aria-keyshortcuts=Escape]";
const BOX = { class: "content-box", role: "group", "aria-label": "What is asked" };

export class Card {
  #prompt;
  #where;
  #waited = h("span");
  #problem = h("p", { class: "problem", role: "alert" });
  #progress = h("p", { class: "progress" });
  #deadline = h("p", { class: "deadline", role: "timer" });
  #questions;
  #form;
  #content;
  #box;
  /** @type {Controls["panel"] | undefined} */
  #shownPanel;

  /** @param {Prompt} prompt */
  constructor(prompt) {
    const { request } = (this.#prompt = prompt);
    const [title, isShown] = [titleOf(request), !isTooLong(request)];
    this.#questions = isShown && request.kind === "question" ? questionForm(request) : undefined;
    this.#form = isShown && request.kind === "form" ? serverForm(request) : undefined;
    const inputs = this.#questions ?? this.#form;
    const readAll = () => openPage({ read: request.id });
    this.#content = inputs || !isShown ? undefined : content(request);
    this.#box = inputs?.element ?? h("div", BOX, this.#content ?? content(request));
    this.#box.addEventListener("click", () => this.#box.hasAttribute("data-clipped") && readAll());
    this.controls = new Controls(prompt, (mode) => this.#allow(mode), readAll);
    this.#where = button(
      { class: "where", "aria-keyshortcuts": "o" },
      () => openSession(request.session),
      whereOf(request),
    );
    const asked = this.#box;
    const reason =
      request.reason && h("p", { class: "reason" }, screenReaderText("Claude's reason: "), h("q", {}, request.reason));
    this.element = h(
      "article",
      { class: "card", tabindex: "-1", "aria-label": `${title}, ${whereOf(request)}` },
      h(
        "header",
        {},
        h("span", { class: "badge" }, icon(request.kind)),
        h("h3", {}, title),
        h("span", { class: "waited" }, screenReaderText("Waiting: "), this.#waited),
        this.#where,
      ),
      request.agent && h("p", { class: "agent" }, "Asked by the subagent ", h("b", {}, subagentOf(request))),
      // The agent's own words must not push the call itself, or a warning, out of sight.
      request.warning || (request.reason?.length ?? 0) > LONGEST_LEADING_REASON ? [asked, reason] : [reason, asked],
      this.#deadline,
      this.#problem,
      h("footer", {}, this.controls.element, this.#progress),
    );
    this.inputGuard = new InputGuard(this.element, (target) => target.closest(HARMLESS) !== null);
    this.element.addEventListener("input", redrawSoon);
    // A drop-down list opens over the buttons and changes what they grant, so a pick restarts the guard.
    this.element.addEventListener("change", ({ target }) => {
      if (target instanceof HTMLSelectElement) this.inputGuard.restart();
    });
    watchTextBoxes(prompt, [...(inputs?.textBoxes ?? []), this.controls.reason]);
    for (const type of ["pointerdown", "wheel", "keydown", "input", "focus"]) {
      this.element.addEventListener(type, () => noteActivity(prompt), { capture: true, passive: true });
    }
  }

  /** Makes every change that could alter the card's size. @param {boolean} isOpen It has the whole screen. */
  layOut(isOpen) {
    const { request, sent, problem, ending } = this.#prompt;
    if (state.sessions.has(request.session)) setText(this.#where, whereOf(request));
    setText(this.#waited, waitedFor(this.#prompt));
    const left = timeLeft(this.#prompt);
    setText(this.#deadline, left && `Claude Code may deny it in ${left}`);
    setText(this.#problem, problem ?? "");
    const isClipped = !isOpen && (this.#content?.offsetHeight ?? 0) > TALLEST_IN_LIST_PX;
    setAttribute(this.#box, "data-clipped", isClipped);
    this.controls.layOut(isClipped);
    setAttribute(this.element, "data-panel", this.controls.panel);
    // Restart the guard when the panel changes, or a double tap could open a panel and answer in it.
    if (this.#shownPanel !== this.controls.panel) this.inputGuard.restart();
    this.#shownPanel = this.controls.panel;

    const progress = progressOf(this.#prompt);
    if (progress === this.#progress.textContent && this.#progress.hidden === !progress) return;
    if (progress && this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    if (ending) announce(progress);
    setText(this.#progress, progress);
    if (ending?.outcome === "allowed") this.#progress.prepend(icon("check"));
    if (ending?.outcome === "denied") this.#progress.prepend(icon("close"));
    show(this.#progress, progress !== "");
    setAttribute(this.element, "data-progress", ending?.outcome ?? (sent && "sending"));
  }

  /** Call it after the whole page is laid out, as it measures the card. */
  refresh() {
    this.inputGuard.afterRedraw();
    const answered = Object.keys(this.#questions?.answers() ?? {}).length;
    this.controls.refresh(canAnswer(this.#prompt) && this.inputGuard.isReady, answered);
  }

  /** @param {string | undefined} mode */
  #allow(mode) {
    const fault = this.#form?.fault();
    const given = { answers: this.#questions?.answers(), values: this.#form?.values(), mode };
    if (fault) refuse(this.#prompt.request.id, fault);
    else sendAnswer(this.#prompt, { decision: "allow", ...given });
    redraw();
  }
}

export const cardOf = viewsOf((/** @type {Prompt} */ prompt) => new Card(prompt));
