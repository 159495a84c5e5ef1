// The paired devices, each with Regenerate and Revoke, and the revoked ones that have yet to learn of it.

import { button, byId, h } from "../app/dom.js";
import { call } from "./api.js";
import { pair } from "./pairing.js";
import { attempt } from "./state.js";
import { ago } from "./time.js";
import { badge, confirmed, quiet, row, showRemark, showRows, update } from "./widgets.js";

/** @import { Device, Status } from "./api.js" */

/** @param {Status} status */
export function showDevices(status) {
  const { devices, locked_out, awaited } = status;
  const rows = devices.map((device) => deviceRow(device, status));
  showRows("devices", rows, locked_out ? "The list cannot be read." : "No device is paired yet.");
  // Waiting matters only where nothing else keeps the port open.
  const names = new Set(devices.length || locked_out ? [] : awaited.map(({ name }) => name));
  update(byId("awaited"), [...names].map(awaitedRow));
  showRemark("devices");
}

/**
 * @param {Device} device
 * @param {Status} status
 */
function connection({ connected, last_seen }, { daemon_state, locked_out }) {
  if (locked_out) return badge("Locked out", "bad");
  if (daemon_state === "silent") return badge("Connection unknown", "caution");
  if (connected) return badge("Connected", "good");
  return badge(last_seen ? `Last seen ${ago(last_seen)}` : "Never connected");
}

/**
 * @param {Device} device
 * @param {Status} status
 */
function deviceRow(device, status) {
  const { name, app, host } = device;
  const action = (/** @type {string} */ verb, /** @type {typeof regenerate} */ act, look = "") =>
    button({ "aria-label": `${verb} ${name}`, class: look }, () => act(device), verb);
  // A list that cannot be read takes no new token.
  const actions = [!device.locked_out && action("Regenerate", regenerate), action("Revoke", revoke, "danger")];
  return row(
    [h("b", {}, name), " ", connection(device, status), quiet(`${app} · dials ${host}`)],
    h("div", { class: "actions" }, actions),
  );
}

/** @param {string} name */
function awaitedRow(name) {
  const stop = () => attempt("devices", async () => void (await call("stop_waiting", { name })));
  return row(
    [h("b", {}, name), " ", badge("Revoked"), quiet("The port admits nobody, and stays open until it learns of this.")],
    button({ "aria-label": `Stop waiting for ${name}` }, stop, "Stop waiting"),
  );
}

/** The command chooses the address, as for `clv pair NAME --replace`. @param {Device} device */
async function regenerate({ name, app }) {
  const address = h("input", { placeholder: "Automatic", autocomplete: "off", spellcheck: "false" });
  const question = {
    title: `Give ${name} a new token?`,
    text: "Its old token stops working at once, and it must be paired with the new one.",
    action: "Regenerate",
    fields: [h("label", {}, "Address that it dials", address)],
  };
  if (!(await confirmed(question))) return;
  await attempt("devices", () => pair({ name, app, host: address.value.trim() || null, replace: true }));
}

/** @param {Device} device */
async function revoke({ name }) {
  const text = "It is cut off at once, and its token never works again.";
  if (!(await confirmed({ title: `Revoke ${name}?`, text, action: "Revoke" }))) return;
  await attempt("devices", async () => (await call("revoke", { name })).notes);
  byId("devices-title").focus();
}
