// The pairing panel: a form, then the code, then how the new device is doing.

import { button, byId, h, inputById, setChildren, show } from "../app/dom.js";
import { call } from "./api.js";
import { qrCode } from "./qr.js";
import { attempt, dismiss, draw, state } from "./state.js";
import { capitalized, prose, quiet, showRemark, update } from "./widgets.js";

/** @import { App, Device, Pairing, Status, PairRequest } from "./api.js" */

/**
 * The pairing that the panel follows. Its `code` holds the token, and goes once the device has used that. Reports up to
 * number `asked` were asked for too early to know of it.
 * @type {{ id: string, code: Element[] | null, asked: number } | null}
 */
let followed = null;
/** Stands under the code's heading. */
const obstacles = h("ul", { "aria-live": "polite" });

/** @param {App[]} apps */
export function setUpPairing(apps) {
  const choices = apps.map(({ id }, at) => h("input", { type: "radio", name: "app", value: id, checked: !at }));
  const label = (/** @type {App} */ { id, description }, /** @type {number} */ at) =>
    h("label", { class: "choice" }, choices[at], h("b", {}, capitalized(id)), quiet(...prose(description)));
  byId("apps").replaceChildren(...apps.map(label));

  byId("pair-form").oninput = () => dismiss("pair");
  byId("pair-form").onsubmit = async (event) => {
    event.preventDefault();
    inputById("pair-submit").disabled = true;
    await attempt("pair", async () => {
      const [name, host] = ["pair-name", "pair-host"].map((id) => inputById(id).value.trim() || null);
      const app = choices.find((choice) => choice.checked)?.value ?? "";
      await pair({ name, app, host, replace: false });
      inputById("pair-name").value = inputById("pair-host").value = "";
    });
    inputById("pair-submit").disabled = false;
  };
}

/** @param {PairRequest} request */
export async function pair(request) {
  const pairing = await call("pair", request);
  followed = { id: pairing.id, code: instructions(pairing), asked: state.asked };
  draw();
  focusHeading();
}

function showForm() {
  followed = null;
  dismiss("pair");
}

function focusHeading() {
  (byId("pairing").querySelector("h3") ?? byId("pair-title")).focus();
}

/** @param {Status} status */
export function showPairing(status) {
  const device = status.devices.find(({ id }) => id === followed?.id);
  if (followed && state.answered > followed.asked) {
    // A list that cannot be read may still hold it.
    if (!device && !status.locked_out) followed = null;
    else if (device?.last_seen) followed.code = null;
  }

  const panel = byId("pairing");
  const hadFocus = panel.contains(document.activeElement);
  const obstacle = findObstacle(status);
  update(obstacles, obstacle ? [h("li", { class: "notice" }, obstacle)] : []);
  if (followed?.code) setChildren(panel, followed.code);
  else update(panel, followed && device ? outcome(device, obstacle) : []);
  show(byId("pair-form"), !panel.childElementCount);
  showRemark("pair");
  // Focus follows a change only from within the panel, so as not to interrupt typing.
  if (hadFocus && !panel.contains(document.activeElement)) focusHeading();
}

/** @param {Status} status */
function findObstacle({ daemon_state, locked_out }) {
  if (daemon_state === "stopped") return "The daemon is not running, so no device can connect.";
  if (daemon_state === "silent") return "The daemon does not answer, so no prompt reaches a device.";
  return locked_out ? "The list of devices cannot be read, so no device can connect." : null;
}

/** @param {Pairing} pairing */
function instructions({ name, url, token, fingerprint, scan, paste, notes, cautions, warnings }) {
  const cancel = () => attempt("pair", async () => void (await call("revoke", { name })));
  const cancelButton = button({ class: "danger" }, cancel, "Cancel and revoke");
  return [
    h("h3", { class: "waiting", tabindex: "-1" }, `Waiting for ${name}`),
    obstacles,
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

/**
 * @param {Device} device
 * @param {string | null} obstacle
 */
function outcome({ name, connected }, obstacle) {
  const isIn = connected && !obstacle;
  return [
    h(
      "div",
      { class: isIn ? "outcome connected" : "outcome", role: "alert" },
      h("h3", { tabindex: "-1" }, `${name} is ${isIn ? "connected" : "paired"}`),
      h("p", {}, isIn ? "Claude Code's prompts will appear there." : (obstacle ?? "It is not connected now.")),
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
  const label = `Copy ${what.toLowerCase()}`;
  const copyButton = button({}, () => attempt("pair", copy), label);
  // By then the clipboard may hold something else.
  copyButton.onblur = () => (copyButton.textContent = label);
  return h("div", { class: "copyable" }, h("label", {}, what, field), copyButton);
}
