// The paired devices, each with Regenerate and Revoke.

import { button, byId, h } from "../app/dom.js";
import { call } from "./api.js";
import { pair } from "./pairing.js";
import { refresh } from "./status.js";
import { ago } from "./time.js";
import { attempt, badge, confirmed, notice, quiet, row, showRows } from "./widgets.js";

/** @import { Device, Status } from "./api.js" */

/** @param {Status} status */
export function showDevices({ devices, locked_out }) {
  showRows("devices", devices.map(deviceRow), locked_out ? "The list cannot be read." : "No device is paired yet.");
}

/** @param {Device} device */
function deviceRow(device) {
  const { name, app, host, connected, locked_out, last_seen } = device;
  const action = (/** @type {string} */ verb, /** @type {typeof revoke} */ act, look = "") =>
    button({ "aria-label": `${verb} ${name}`, class: look }, () => attempt("devices-error", () => act(device)), verb);
  let status = badge(last_seen ? `Last seen ${ago(last_seen)}` : "Never connected");
  if (connected) status = badge("Connected", "good");
  if (locked_out) status = badge("Locked out", "bad");
  return row(
    [h("b", {}, name), " ", status, quiet(`${app} · dials ${host}`)],
    h("div", { class: "actions" }, action("Regenerate", regenerate), action("Revoke", revoke, "danger")),
  );
}

/** @param {Device} device */
async function regenerate({ name, app, host }) {
  const address = h("input", { value: host, placeholder: "This machine's", spellcheck: "false" });
  const question = {
    title: `Give ${name} a new token?`,
    text: "Its old token stops working at once, and it must be paired with the new one.",
    action: "Regenerate",
    fields: [h("label", {}, "Address that it dials", address)],
  };
  if (await confirmed(question)) await pair({ name, app, host: address.value.trim() || null, replace: true });
}

/** @param {Device} device */
async function revoke({ name }) {
  const text = "It is cut off at once, and its token never works again.";
  if (!(await confirmed({ title: `Revoke ${name}?`, text, action: "Revoke" }))) return;
  const { notes } = await call("revoke", { name });
  byId("devices-notes").replaceChildren(...notes.map(notice));
  await refresh();
  byId("devices-title").focus();
}
