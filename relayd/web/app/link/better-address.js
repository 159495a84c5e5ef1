// The move to a better address. The token goes there only once the address has proved to lead to this daemon.

import { redrawSoon } from "../redraw.js";
import { load, save } from "../storage.js";
import { currentToken, postWithToken } from "./pairing.js";

/** @typedef {{url: string, challenge: string, proof: string}} Offer */

export const move = {
  /** Empty while there is nowhere better. */
  url: "",
  /** @type {"offered" | "checking" | "unreachable" | "unproven"} */
  status: "offered",
};

export async function lookForBetterAddress() {
  const url = (await askForOffer())?.url ?? "";
  if (url !== move.url) Object.assign(move, { url: url === load("declined") ? "" : url, status: "offered" });
  redrawSoon();
}

export function declineMove() {
  save("declined", move.url);
  move.url = "";
  redrawSoon();
}

export async function acceptMove() {
  move.status = "checking";
  redrawSoon();
  const offer = await askForOffer();
  const answer = offer?.url === move.url ? await fetchProof(`${offer.url}proof/${offer.challenge}`) : null;
  if (offer && answer === offer.proof) return location.replace(`${offer.url}#token=${currentToken()}`);
  move.status = answer === null ? "unreachable" : "unproven";
  redrawSoon();
}

/** @returns {Promise<Offer | null>} */
async function askForOffer() {
  const body = JSON.stringify({ current: new URL(".", location.href) });
  return postWithToken("address", body).then((response) => response.json()).catch(() => null);
}

/** @param {string} url @returns {Promise<string | null>} */
function fetchProof(url) {
  const worker = new Worker(new URL("proof-worker.js", import.meta.url));
  return new Promise((resolve) => {
    worker.addEventListener("message", ({ data }) => resolve(data));
    worker.addEventListener("error", () => resolve(null));
    worker.postMessage(url);
  }).finally(() => worker.terminate());
}
