// The page on the phone: how things stand, and a field for the pairing link.

import { NEEDS_FIXING, counted, problemsInWords } from "../app/cards/words.js";
import { setText, show } from "../app/dom.js";
import { openPrompts, state } from "../app/model/state.js";
import { situation } from "./cards.js";
import { currentPairing, forgetPairing, pairWith } from "./link.js";

const part = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

export function openPhonePage() {
  part("pair").onsubmit = (event) => {
    event.preventDefault();
    const isLink = pairWith(part("link").value);
    setText(
      part("mistake"),
      isLink ? "" : "That is no G2 link. Paste the whole line, from http to the end of its token.",
    );
    if (isLink) part("link").value = "";
  };
  part("forget").onclick = forgetPairing;
}

export function refreshPhonePage() {
  const pairing = currentPairing();
  const counts = `${counted(state.sessions.size, "session")}, ${counted(openPrompts().length, "open prompt")}.`;
  const connected = problemsInWords() ? NEEDS_FIXING : `Connected as ${state.device}`;
  setText(part("headline"), state.link === "live" ? connected : "Not connected");
  setText(part("situation"), situation() || counts);
  setText(part("address"), pairing?.base.host ?? "");
  show(part("pair"), state.link !== "live");
  show(part("forget"), Boolean(pairing) && pairing?.link !== location.href);
}
