// The daemon does all listening and speaking. A browser's own recognition and voices may be a cloud's.

import { postWithToken } from "../link/pairing.js";

const PATIENCE_MS = 120_000;
const UNREACHABLE = "Cannot reach your computer.";

/** "" if no speech was heard. @param {Blob} recording @param {AbortSignal} signal @returns {Promise<string>} */
export async function transcribe(recording, signal) {
  return JSON.parse(await (await post("transcribe", recording, signal)).text()).text.trim();
}

/** @param {{text: string} | {prompt: string}} what @param {AbortSignal} signal */
export async function synthesise(what, signal) {
  return (await post("speak", JSON.stringify(what), signal)).arrayBuffer();
}

/** Fails with words for the user. @param {string} path @param {Blob | string} body @param {AbortSignal} signal */
async function post(path, body, signal) {
  const limit = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]);
  const response = await postWithToken(path, body, limit).catch(() => null);
  const reply = await response?.blob().catch(() => null);
  if (!response || !reply) throw new Error(UNREACHABLE);
  if (response.ok) return reply;
  // A proxy's refusal is not JSON.
  const refusal = await new Response(reply).json().catch(() => null);
  throw new Error(refusal?.error ?? `The request failed with status ${response.status}.`);
}
