// What `clv status` reports, for every panel that shows a part of it.

import { call } from "./api.js";

/** @typedef {(status: import("./api.js").Status) => void} Listener */

/** @type {Listener[]} */
const listeners = [];
let asked = 0;
let shown = 0;

/** @param {Listener[]} added */
export function onStatus(...added) {
  listeners.push(...added);
}

/** A report that a later one has overtaken is dropped. */
export async function refresh() {
  const number = ++asked;
  const status = await call("status");
  if (number < shown) return;
  shown = number;
  for (const listener of listeners) listener(status);
}
