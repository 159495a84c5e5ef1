// The foot of a card: the two main answers, and panels for a reason, "always" and more answers.

import { button, dictatable, enable, h, setChildren, setText, show } from "../dom.js";
import { icon } from "../icons.js";
import { MODES } from "../labels.js";
import { withDeferred } from "../lazy-load.js";
import { sendAnswer } from "../model/prompts.js";
import { redraw } from "../redraw.js";
import { draft, drafted, saveDraft } from "../storage.js";
import { CHORDS, shortcutLabel, withoutBareKeys } from "./chords.js";
import { grants, isTooLong, textToCopy } from "./content.js";

/** @import { Answer } from "../model/protocol.js" */
/** @import { Prompt } from "../model/state.js" */
/** @typedef {"main" | "reason" | "always" | "more"} PanelName */

export class Controls {
  element = h("div", { class: "controls" });
  /** @type {PanelName} */
  panel = "main";
  #prompt;
  #panels;
  #allow;
  #readAll;
  /** What allows, or is part of an allow, and so needs all of the content above it. @type {HTMLElement[]} */
  #allowing;
  #reasonWarning = h("p", { class: "lead" }, "A stop cannot carry your reason. Your words stay on this page.");
  /** The buttons that open a panel. @type {Map<Element, PanelName>} */
  #openers = new Map();

  /** @param {Prompt} prompt @param {(mode: string | undefined) => void} allow @param {() => void} readAll */
  constructor(prompt, allow, readAll) {
    const { request } = (this.#prompt = prompt);
    const [isPlan, isQuestion, isShown] = [request.kind === "plan", request.kind === "question", !isTooLong(request)];
    const isForm = request.kind === "form";
    const options = ["", ...(request.modes ?? [])].map((value) => h("option", { value }, MODES[value] ?? value));
    const mode = withoutBareKeys(h("select", {}, options));
    mode.value = draft(`${request.id}:mode`);
    mode.addEventListener("change", () => saveDraft(`${request.id}:mode`, mode.value));
    const asking = isPlan ? "What should change?" : "What should Claude do instead?";
    const reason = drafted(
      `${request.id}:reason`,
      h("textarea", { rows: "3", placeholder: asking, "aria-label": asking }),
    );
    const back = () => this.#opening("secondary", "Escape", "Back", "main");
    const pass = (/** @type {string} */ label, look = "secondary") =>
      this.#answering(look, CHORDS.numbered(2), label, () => ({ decision: "pass" }));

    const allowLabel = isPlan ? "Approve" : isForm ? "Send" : "Allow";
    this.reason = reason;
    this.#allow = withoutBareKeys(
      keyed("primary answer", CHORDS.allow, allowLabel, () => allow(mode.value || undefined)),
    );
    this.#readAll = keyed("primary read-all", "n", "Read all", readAll);
    const always = this.#answering("primary", CHORDS.allow, "Always allow", () => ({ decision: "allow_always" }));
    const alwaysOpener = this.#opening("quiet", "w", "Always…", "always");
    const modeChoice = h("label", {}, "Then", mode);
    this.#allowing = [this.#allow, alwaysOpener, modeChoice];
    const deny = isPlan
      ? this.#opening("secondary", "r", "Keep planning", "reason")
      : this.#answering("secondary", CHORDS.deny, isQuestion || isForm ? "Decline" : "Deny", () => ({
          decision: "deny",
        }));
    const more = this.#opening("quiet square", "m", icon("more"), "more");
    more.setAttribute("aria-label", "More answers");
    // An MCP server gets no reason for a refusal, and its form cannot stop the turn.
    const extras = isForm
      ? [isShown && pass("Leave to the terminal", "quiet")]
      : [
          isPlan
            ? isShown && options.length > 1 && modeChoice
            : this.#opening("quiet", "r", isQuestion ? "Reply instead" : "Deny with reason", "reason"),
          request.canAlwaysAllow && isShown && alwaysOpener,
          more,
        ];

    const [extrasRow, copied] = [h("div", { class: "extras" }, extras), isShown && textToCopy(request)];
    if (copied) withDeferred((it) => more.before(it.copyButton("Copy", copied)));

    this.#panels = {
      main: panel(extrasRow, isShown ? pair(deny, this.#allow, this.#readAll) : pair(deny, pass("Use the terminal"))),
      reason: panel(
        dictatable(reason),
        pair(
          back(),
          this.#answering("danger", CHORDS.sendWords, isPlan ? "Send back" : isQuestion ? "Reply" : "Deny", () => ({
            decision: "deny",
            message: reason.value,
          })),
        ),
      ),
      always: panel(
        h("p", { class: "lead" }, "Allow this, and don't ask again for:"),
        h("div", { class: "content-box", role: "group", "aria-label": "What always would add" }, grants(request)),
        pair(back(), always),
      ),
      more: panel(
        this.#reasonWarning,
        this.#answering("secondary warn", CHORDS.numbered(1), "Deny and stop the turn", () => ({
          decision: "deny",
          stop: true,
        })),
        pass("Leave to the terminal"),
        back(),
      ),
    };
    if (reason.value) this.panel = "reason";
  }

  /** @param {PanelName} name */
  open(name) {
    this.panel = name;
    // Move the focus to the card, as the button that has it is about to be removed.
    this.element.closest("article")?.focus({ preventScroll: true });
    redraw();
    if (name === "reason") this.reason.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** What the button does, if that is only to open a panel. @param {Element} element */
  openerOf(element) {
    const name = this.#openers.get(element);
    return name && (() => this.open(name));
  }

  /** @param {boolean} isClipped Only the start of the content is shown. */
  layOut(isClipped) {
    if (isClipped && this.panel === "always") this.panel = "main";
    for (const element of this.#allowing) show(element, !isClipped);
    show(this.#readAll, isClipped);
    show(this.#reasonWarning, this.reason.value.trim() !== "");
    setChildren(this.element, [this.#panels[this.panel]]);
  }

  /** @param {boolean} mayAnswer @param {number} answered How many questions have an answer. */
  refresh(mayAnswer, answered) {
    const asked = this.#prompt.request.questions?.length;
    for (const it of this.element.querySelectorAll("button:not(.read-all, .copy, .voice)"))
      enable(it, mayAnswer && !(asked && answered === 0 && it === this.#allow));
    if (asked) setText(this.#allow, answered > 0 && answered < asked ? `Answer ${answered} of ${asked}` : "Answer");
  }

  /** @param {string} look @param {string} key @param {string} label @param {() => Answer} given */
  #answering(look, key, label, given) {
    const answer = () => {
      sendAnswer(this.#prompt, given());
      redraw();
    };
    return withoutBareKeys(keyed(`${look} answer`, key, label, answer));
  }

  /** @param {string} look @param {string} key @param {string | Node} label @param {PanelName} name */
  #opening(look, key, label, name) {
    const element = keyed(look, key, label, () => this.open(name));
    this.#openers.set(element, name);
    return element;
  }
}

/** @param {string} look @param {string} key @param {string | Node} label @param {() => void} action */
function keyed(look, key, label, action) {
  return button({ class: look, "aria-keyshortcuts": key, "data-key": shortcutLabel(key) }, action, label);
}

/** @param {HTMLElement[]} rows */
function panel(...rows) {
  return h("div", { class: "panel" }, rows);
}

/** @param {HTMLElement[]} buttons The refusal first. Two of them show at a time. */
function pair(...buttons) {
  return h("div", { class: "pair" }, buttons);
}
