// The paired devices, each with Regenerate and Revoke.

import { call } from "./api.js";
import { attempt, badge, byId, confirmed, element, quiet, row, showRows } from "./dom.js";
import { pair } from "./pairing.js";
import { refresh } from "./status.js";
import { ago } from "./time.js";

/** @import { Device, Status } from "./api.js" */

/** @param {Status} status */
export function showDevices({ devices }) {
  showRows("devices", devices.map(deviceRow), "No device is paired yet.");
}

/** @param {Device} device */
function deviceRow(device) {
  const { name, app, host, connected, last_seen } = device;
  const button = (/** @type {string} */ verb, /** @type {typeof revoke} */ act, className = "") => {
    const onclick = () => attempt("devices-error", () => act(device));
    return element("button", { ariaLabel: `${verb} ${name}`, className, onclick }, verb);
  };
  const state = connected ? "Connected" : last_seen ? `Last seen ${ago(last_seen)}` : "Never connected";
  return row(
    [element("b", {}, name), " ", badge(state, connected ? "good" : ""), quiet(`${app} · dials ${host}`)],
    element("div", { className: "actions" }, button("Regenerate", regenerate), button("Revoke", revoke, "danger")),
  );
}

/** @param {Device} device */
async function regenerate({ name, app, host }) {
  const address = element("input", { value: host, placeholder: "This machine's", spellcheck: false });
  const question = {
    title: `Give ${name} a new token?`,
    text: "Its old token stops working at once, and it must be paired with the new one.",
    action: "Regenerate",
    fields: [element("label", {}, "Address that it dials", address)],
  };
  if (await confirmed(question)) await pair({ name, app, host: address.value.trim() || null, replace: true });
}

/** @param {Device} device */
async function revoke({ name }) {
  const text = "It is cut off at once, and its token never works again.";
  if (!(await confirmed({ title: `Revoke ${name}?`, text, action: "Revoke" }))) return;
  await call("revoke", { name });
  await refresh();
  byId("devices-title").focus();
}
