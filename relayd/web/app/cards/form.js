// An MCP server's form. The limits of its fields are shown here, and checked by the daemon.

import { h } from "../dom.js";
import { draft, saveDraft } from "../storage.js";

/** @import { Field, FieldValue, Request } from "../model/protocol.js" */

/**
 * @typedef {object} FormInput
 * @property {HTMLElement} element
 * @property {() => FieldValue | undefined} value Undefined if it is not filled in.
 * @property {HTMLInputElement | HTMLTextAreaElement} [box]
 */

const INPUT_TYPES = { email: "email", uri: "url", date: "date", "date-time": "datetime-local" };
/** A box of one line would hide the end of a longer default, which the user would then send unseen. */
const LONGEST_DEFAULT_IN_LINE = 28;

/** @param {Request} request */
export function serverForm({ id, description, fields = [] }) {
  const inputs = fields.map((field, index) => formInput(field, `${id}:${index}`));
  const element = h(
    "div",
    { class: "form" },
    h("p", { class: "asked" }, description),
    inputs.map((it) => it.element),
  );
  return {
    element,
    textBoxes: inputs.flatMap((it) => it.box ?? []),
    /** A browser gives half a date or number as empty, so the daemon would never learn of it. */
    fault() {
      const field = fields.find((_, index) => inputs[index].box?.validity.badInput);
      return field && `"${field.label}" is not a complete ${field.type === "number" ? "number" : "date"}.`;
    },
    values: () => Object.fromEntries(fields.map(({ name }, index) => [name, inputs[index].value()])),
  };
}

/** @param {Field} field @param {string} key @returns {FormInput} */
function formInput(field, key) {
  if (field.type === "switch") return switchInput(field, key);
  if (field.type === "choice") return choiceInput(field, key);
  return field.type === "choices" ? choicesInput(field, key) : typedInput(field, key);
}

/** @param {Field} field @param {string} key @returns {FormInput} */
function typedInput(field, key) {
  const { type, format, required, minimum, maximum, integer } = field;
  const preset = presetText(field);
  const attributes = { required, autocomplete: "off" };
  const range = { min: minimum?.toString(), max: maximum?.toString(), step: integer ? "1" : "any" };
  const rows = Math.ceil(preset.length / LONGEST_DEFAULT_IN_LINE);
  const needsRows = !format?.startsWith("date") && (rows > 1 || preset.includes("\n"));
  /** @type {HTMLInputElement | HTMLTextAreaElement} */
  let box;
  if (type === "number") box = h("input", { ...attributes, type, ...range });
  else if (needsRows) box = h("textarea", { ...attributes, rows: String(rows) });
  else box = h("input", { ...attributes, type: format ? INPUT_TYPES[format] : "text" });
  box.defaultValue = preset;
  const typed = keptEdit(key, "own", box, () => box.value);
  if (typed !== undefined) box.value = typed;
  const value = () => {
    if (box.value === "") return undefined;
    if (type === "number") return Number(box.value);
    // The box holds local time with no zone. Text that is no date is sent as it is, for the daemon to refuse.
    return format === "date-time" ? (new Date(box.value).toJSON()?.replace(".000", "") ?? box.value) : box.value;
  };
  return { element: h("label", {}, caption(field), box), value, box };
}

/** The field's default, in the form that its input takes. @param {Field} field */
function presetText({ format, default: preset }) {
  if (typeof preset !== "string" && typeof preset !== "number") return "";
  if (format !== "date-time") return String(preset);
  const time = new Date(preset);
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toJSON()?.slice(0, 19).replace(/:00$/, "") ?? "";
}

/** @param {Field} field @param {string} key @returns {FormInput} */
function switchInput(field, key) {
  const input = h("input", { type: "checkbox", role: "switch" });
  const edit = keptEdit(key, "picked", input, () => String(input.checked));
  input.checked = edit ? edit === "true" : field.default === true;
  let isFilledIn = field.required || edit !== undefined || typeof field.default === "boolean";
  input.addEventListener("input", () => (isFilledIn = true));
  const element = h("div", { class: "option" }, h("label", {}, input, caption(field)));
  return { element, value: () => (isFilledIn ? input.checked : undefined) };
}

/** @param {Field} field @param {string} key @returns {FormInput} */
function choiceInput(field, key) {
  const { options = [], required } = field;
  const labels = [required ? "Choose…" : "None", ...options.map((it) => it.label)];
  const list = h(
    "select",
    { required },
    labels.map((label, index) => h("option", { value: index > 0 ? String(index) : "" }, label)),
  );
  const edit = keptEdit(key, "picked", list, () => String(list.selectedIndex));
  list.selectedIndex = edit ? Number(edit) : options.findIndex((it) => it.value === field.default) + 1;
  return { element: h("label", {}, caption(field), list), value: () => options[list.selectedIndex - 1]?.value };
}

/** @param {Field} field @param {string} key @returns {FormInput} */
function choicesInput(field, key) {
  const { options = [], required, default: preset } = field;
  const boxes = options.map(() => h("input", { type: "checkbox" }));
  const rows = options.map(({ label }, index) => h("div", { class: "option" }, h("label", {}, boxes[index], label)));
  const element = h("fieldset", {}, h("legend", {}, caption(field)), rows);
  const edit = keptEdit(key, "picked", element, () => boxes.map((box) => Number(box.checked)).join(""));
  for (const [index, box] of boxes.entries()) {
    box.checked = edit ? edit[index] === "1" : Array.isArray(preset) && preset.includes(options[index].value);
  }
  const value = () => {
    const picked = options.filter((_, index) => boxes[index].checked).map((it) => it.value);
    // Left out, a list that the user has emptied would get its default back from the server.
    return picked.length > 0 || required || preset !== undefined ? picked : undefined;
  };
  return { element, value };
}

/**
 * Saves each edit as a draft, and returns the last one from before a reload, if any.
 * @param {string} key @param {"own" | "picked"} part @param {HTMLElement} element @param {() => string} read
 */
function keptEdit(key, part, element, read) {
  element.addEventListener("input", () => {
    saveDraft(`${key}:${part}`, read());
    // An empty draft is not stored, and yet a box that was emptied must not get its default back.
    saveDraft(`${key}:edited`, "yes");
  });
  return draft(`${key}:edited`) ? draft(`${key}:${part}`) : undefined;
}

/** @param {Field} field */
function caption(field) {
  const limits = [
    field.required && field.type !== "switch" && "required",
    field.integer && "a whole number",
    field.format === "date-time" && "in your time zone",
    limitsInWords(field.minimum, field.maximum, ""),
    limitsInWords(field.minLength, field.maxLength, " characters"),
    limitsInWords(field.minItems, field.maxItems, " of these"),
  ].filter(Boolean);
  return h(
    "span",
    { class: "caption" },
    h("b", {}, field.label),
    limits.length > 0 && h("small", { class: "limits" }, ` ${limits.join(", ")}`),
    field.description && h("small", {}, field.description),
  );
}

/** @param {number | undefined} least @param {number | undefined} most @param {string} unit */
function limitsInWords(least, most, unit) {
  if (least === undefined) return most === undefined ? "" : `at most ${most}${unit}`;
  return most === undefined ? `at least ${least}${unit}` : `${least} to ${most}${unit}`;
}
