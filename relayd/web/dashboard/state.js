// All that the page knows. Every panel is drawn from this, so nothing on it outlasts the fact that it reports.

import { call } from "./api.js";

/** @import { Status } from "./api.js" */

/**
 * What an action left to say. It holds only for as long as its `situation` does.
 * @typedef {{ lines: string[], isError: boolean, situation: string }} Remark
 * @typedef {"pair" | "devices"} Panel
 */

export const state = {
  /** @type {Status | null} */
  status: null,
  /** Which request `status` answered, and how many have been made. */
  answered: 0,
  asked: 0,
  /** @type {Partial<Record<Panel, Remark>>} */
  remarks: {},
};

/** @type {((status: Status) => void)[]} */
const painters = [];

/** @param {typeof painters} added */
export function drawWith(...added) {
  painters.push(...added);
}

export function draw() {
  const { status } = state;
  if (status) for (const paint of painters) paint(status);
}

/** A report is dropped if a newer one has already been shown. */
export async function refresh() {
  const number = ++state.asked;
  const status = await call("status");
  if (number < state.answered) return;
  Object.assign(state, { status, answered: number });
  for (const panel of /** @type {Panel[]} */ (Object.keys(state.remarks))) {
    if (state.remarks[panel]?.situation !== situation()) delete state.remarks[panel];
  }
  draw();
}

function situation() {
  const { status } = state;
  return JSON.stringify([status?.daemon_state, status?.locked_out, status?.devices.map(({ id }) => id)]);
}

/** @param {Panel} panel */
export function dismiss(panel) {
  delete state.remarks[panel];
  draw();
}

/**
 * Runs an action of the user's, and keeps its notes or its error for `panel`.
 * @param {Panel} panel
 * @param {() => Promise<string[] | void>} work
 */
export async function attempt(panel, work) {
  dismiss(panel);
  const outcome = await work().then(
    (notes) => ({ lines: notes ?? [], isError: false }),
    (error) => ({ lines: [error.message], isError: true }),
  );
  // The remark is about what the action has left. If this request fails, the regular ones report that.
  await refresh().catch(() => {});
  state.remarks[panel] = { ...outcome, situation: situation() };
  draw();
}
