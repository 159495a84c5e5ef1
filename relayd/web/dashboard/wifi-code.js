/**
 * The text of a standard Wi-Fi QR code. With no password, the network is open.
 * @param {string} name
 * @param {string} password
 */
export function wifiCode(name, password) {
  const escaped = (/** @type {string} */ text) => text.replace(/[\\;,:"]/g, "\\$&");
  const security = password ? `T:WPA;P:${escaped(password)}` : "T:nopass";
  return `WIFI:S:${escaped(name)};${security};;`;
}
