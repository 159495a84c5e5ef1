// The Wi-Fi panel. It makes no call and stores nothing.

import { byId, inputById } from "../app/dom.js";
import { qrCode } from "./qr.js";

export function setUpWifi() {
  const [name, password, reveal] = ["wifi-name", "wifi-password", "wifi-reveal"].map(inputById);
  name.oninput = password.oninput = () => {
    const fault = findFault(name.value, password.value);
    const codes = name.value && !fault ? [qrCode(wifiText(name.value, password.value), "Wi-Fi QR code")] : [];
    byId("wifi-error").textContent = fault;
    byId("wifi-code").replaceChildren(...codes);
  };
  reveal.onchange = () => (password.type = reveal.checked ? "text" : "password");
}

/**
 * @param {string} name
 * @param {string} password
 */
function wifiText(name, password) {
  const escaped = (/** @type {string} */ text) => text.replace(/[\\;,:"]/g, "\\$&");
  const security = password ? `T:WPA;P:${escaped(password)}` : "T:nopass";
  return `WIFI:S:${escaped(name)};${security};;`;
}

/**
 * @param {string} name
 * @param {string} password
 */
function findFault(name, password) {
  const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text).length;
  if (bytes(name) > 32) return "A network's name has at most 32 bytes.";
  const isValid = !password || (bytes(password) >= 8 && bytes(password) <= 63) || /^[\da-f]{64}$/i.test(password);
  return isValid ? "" : "A Wi-Fi password has 8 to 63 characters.";
}
