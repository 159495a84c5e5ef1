// Claude's questions as a form.

import { dictatable, h } from "../dom.js";
import { draft, drafted, saveDraft } from "../storage.js";
import { formatted, optionWords, preview } from "./content.js";

/** @import { Question, Request } from "../model/protocol.js" */

/** @param {Request} request */
export function questionForm({ id, questions = [] }) {
  const fields = questions.map((question, index) => field(question, `${id}:${index}`));
  return {
    element: h(
      "div",
      { class: "questions" },
      fields.map((it) => it.element),
    ),
    textBoxes: fields.map((it) => it.own),
    /** Only the questions that have an answer. @returns {Record<string, string[]>} */
    answers: () =>
      Object.fromEntries(fields.filter((it) => it.chosen().length > 0).map((it) => [it.question, it.chosen()])),
  };
}

/** @param {Question} question @param {string} key */
function field({ question, header, multiSelect, options }, key) {
  const picked = draft(`${key}:picked`).split(" ");
  const type = multiSelect ? "checkbox" : "radio";
  const inputs = options.map((_, index) => h("input", { type, name: key, checked: picked.includes(String(index)) }));
  const label = "Your own answer";
  const own = drafted(
    `${key}:own`,
    h("input", { type: "text", placeholder: label, "aria-label": label, autocomplete: "off" }),
  );
  const rows = options.map((option, index) => {
    const words = h("span", {}, optionWords(option));
    return h("div", { class: "option" }, h("label", {}, inputs[index], words), preview(option));
  });
  const hint = [header, multiSelect && "pick any"].filter(Boolean).join(" · ");
  const element = h("fieldset", {}, h("legend", {}, hint && h("small", {}, hint), formatted(question)), rows, dictatable(own));

  element.addEventListener("input", ({ target }) => {
    if (!multiSelect && target === own) for (const input of inputs) input.checked = false;
    saveDraft(`${key}:picked`, inputs.flatMap((input, index) => (input.checked ? [index] : [])).join(" "));
  });
  const chosen = () => {
    const labels = options.filter((_, index) => inputs[index].checked).map((option) => option.label);
    // Picking an option sets typed words aside, but does not erase them.
    const usesOwn = own.value.trim() !== "" && (multiSelect || labels.length === 0);
    own.classList.toggle("chosen", usesOwn);
    return usesOwn ? [...labels, own.value.trim()] : labels;
  };
  return { element, question, own, chosen };
}
