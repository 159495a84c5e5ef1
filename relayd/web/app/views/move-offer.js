// The offer to move to a better address.

import { button, enable, h, setText, show } from "../dom.js";
import { acceptMove, declineMove, move } from "../link/better-address.js";
import { state } from "../model/state.js";

/** @type {Record<typeof move.status, (host: string) => string>} */
const WORDS = {
  offered: (host) => `${host} also works away from this network. Move there, with no new scan?`,
  checking: (host) => `Checking that ${host} is your computer…`,
  unreachable: (host) => `This device cannot reach ${host}. If that is on your tailnet, turn Tailscale on here.`,
  unproven: (host) => `${host} does not lead to your computer, so it was not given your token.`,
};

export function moveOffer() {
  const words = h("p", { role: "status" });
  const accept = button({ class: "secondary" }, acceptMove, "Move");
  const element = h("aside", { class: "move", "aria-label": "A better address" }, words, accept, button({ class: "quiet" }, declineMove, "Stay here"));
  const update = () => {
    show(element, Boolean(move.url) && state.link === "live");
    if (move.url) setText(words, WORDS[move.status](new URL(move.url).host));
    enable(accept, move.status !== "checking");
  };
  return { element, update };
}
