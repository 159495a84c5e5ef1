// The pairing panel: a form, then the code, then "connected".

import { button, byId, h, inputById } from "../app/dom.js";
import { call } from "./api.js";
import { qrCode } from "./qr.js";
import { refresh } from "./status.js";
import { attempt, capitalized, prose, quiet } from "./widgets.js";

/** @import { App, Device, Pairing, Status, PairRequest } from "./api.js" */

/** @type {Device[]} */
let devices = [];
/** @type {string | null} The device whose code is on show. */
let awaited = null;

/** @param {App[]} apps */
export function setUpPairing(apps) {
  const choices = apps.map(({ id }, at) => h("input", { type: "radio", name: "app", value: id, checked: !at }));
  const label = (/** @type {App} */ { id, description }, /** @type {number} */ at) =>
    h("label", { class: "choice" }, choices[at], h("b", {}, capitalized(id)), quiet(description));
  byId("apps").replaceChildren(...apps.map(label));

  byId("pair-form").onsubmit = async (event) => {
    event.preventDefault();
    inputById("pair-submit").disabled = true;
    await attempt("pair-error", async () => {
      const [name, host] = ["pair-name", "pair-host"].map((id) => inputById(id).value.trim());
      if (devices.some((device) => device.name.toLowerCase() === name.toLowerCase())) {
        throw new Error(`“${name}” is already paired. Pick another name, or regenerate its token under Devices.`);
      }
      const app = choices.find((choice) => choice.checked)?.value ?? "";
      await pair({ name, app, host: host || null, replace: false });
      inputById("pair-name").value = "";
    });
    inputById("pair-submit").disabled = false;
  };
}

/** @param {PairRequest} request */
export async function pair(request) {
  // Stop waiting for this name, or the old token's connection would pass for the new token's.
  if (awaited === request.name) showForm();
  const pairing = await call("pair", request);
  await refresh();
  show(pairing.name, instructions(pairing));
}

/** @param {Status} status */
export function followPairing(status) {
  devices = status.devices;
  inputById("pair-host").placeholder = status.daemon?.host ?? "";
  if (awaited === null) return;
  const device = devices.find(({ name }) => name === awaited);
  if (!device) showForm();
  else if (device.last_seen) show(null, success(device.name));
}

/**
 * @param {string | null} name
 * @param {Element[]} content
 */
function show(name, content) {
  // Focus follows a new code. It follows "connected" only from within the panel, so as not to interrupt typing.
  const takesFocus = name !== null || byId("pairing").contains(document.activeElement);
  awaited = name;
  byId("pair-form").hidden = content.length > 0;
  byId("pair-error").replaceChildren();
  byId("pairing").replaceChildren(...content);
  if (takesFocus) (byId("pairing").querySelector("h3") ?? byId("pair-title")).focus();
}

function showForm() {
  show(null, []);
}

/** @param {Pairing} pairing */
function instructions({ name, url, token, fingerprint, scan, paste, notes, cautions, warnings }) {
  const cancel = () => attempt("pair-error", () => call("revoke", { name }).then(refresh));
  const cancelButton = button({ class: "danger" }, cancel, "Cancel and revoke");
  return [
    h("h3", { class: "waiting", tabindex: "-1" }, `Waiting for ${name}`),
    ...(scan ? [qrCode(url, "Pairing QR code"), h("p", { class: "lead" }, scan)] : []),
    ...warnings.map((text) => h("p", { class: "notice" }, ...prose(capitalized(text)))),
    ...(paste ? [h("p", { class: "lead" }, paste.place)] : []),
    paste ? copyable("Text", paste.text) : copyable("Link", url),
    ...(url.includes(token) ? [] : [copyable("Token", token)]),
    ...paragraphs(notes),
    ...(fingerprint ? [quiet("SHA-256 fingerprint: ", h("code", {}, fingerprint))] : []),
    ...cautions.map((text) => quiet(...prose(text))),
    h("div", { class: "actions" }, cancelButton, button({}, showForm, "Hide")),
  ];
}

/**
 * Our own notes, which are wrapped for a terminal. Their addresses become links.
 * @param {string} notes
 */
function paragraphs(notes) {
  const link = (/** @type {string} */ href) => h("a", { href, target: "_blank" }, href);
  return notes
    .split(/(?<=\.|https:\S+)\n/)
    .map((text) => quiet(...text.split(/(https:\S*\w)/).flatMap((part, at) => (at % 2 ? link(part) : prose(part)))));
}

/** @param {string} name */
function success(name) {
  return [
    h(
      "div",
      { class: "connected", role: "alert" },
      h("h3", { tabindex: "-1" }, `${name} is connected`),
      h("p", {}, "Claude Code's prompts will appear there."),
    ),
    button({}, showForm, "Pair another device"),
  ];
}

/**
 * @param {string} what
 * @param {string} value
 */
function copyable(what, value) {
  const field = h("input", { value, readonly: true });
  field.onfocus = () => field.select();
  const copy = async () => {
    await navigator.clipboard.writeText(value);
    copyButton.textContent = "Copied";
  };
  const copyButton = button({}, () => attempt("pair-error", copy), `Copy ${what.toLowerCase()}`);
  return h("div", { class: "copyable" }, h("label", {}, what, field), copyButton);
}
