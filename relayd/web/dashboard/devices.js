// The paired devices, each with Regenerate and Revoke.

import { call } from "./api.js";
import { attempt, badge, byId, confirmed, element, prose, quiet, row, showRows } from "./dom.js";
import { pair } from "./pairing.js";
import { refresh } from "./status.js";
import { ago } from "./time.js";

/** @import { Device, Status } from "./api.js" */

/** @param {Status} status */
export function showDevices({ devices, locked_out }) {
  showRows("devices", devices.map(deviceRow), locked_out ? "The list cannot be read." : "No device is paired yet.");
}

/** @param {Device} device */
function deviceRow(device) {
  const { name, app, host, connected, locked_out, last_seen } = device;
  const button = (/** @type {string} */ verb, /** @type {typeof revoke} */ act, className = "") => {
    const onclick = () => attempt("devices-error", () => act(device));
    return element("button", { ariaLabel: `${verb} ${name}`, className, onclick }, verb);
  };
  const state = connected ? "Connected" : last_seen ? `Last seen ${ago(last_seen)}` : "Never connected";
  const standing = locked_out ? badge("Locked out", "bad") : badge(state, connected ? "good" : "");
  return row(
    [element("b", {}, name), " ", standing, quiet(`${app} · dials ${host}`)],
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
  const { notes } = await call("revoke", { name });
  byId("devices-notes").replaceChildren(...notes.map((note) => element("li", { className: "notice" }, ...prose(note))));
  await refresh();
  byId("devices-title").focus();
}
