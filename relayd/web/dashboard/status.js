// What `clv status` reports, for every panel that shows a part of it.

import { call } from "./api.js";

/** @type {((status: import("./api.js").Status) => void)[]} */
const listeners = [];
let asked = 0;
let shown = 0;

/** @param {typeof listeners} added */
export function onStatus(...added) {
  listeners.push(...added);
}

/** A report is dropped if a newer report has already been shown. */
export async function refresh() {
  const number = ++asked;
  const status = await call("status");
  if (number < shown) return;
  shown = number;
  for (const listener of listeners) listener(status);
}
