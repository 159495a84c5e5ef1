// The page on the phone: how things stand, and a field for the pairing link.

import { byId, inputById, setText, show } from "../app/dom.js";
import { NEEDS_FIXING, counted, problemsInWords } from "../app/labels.js";
import { openPrompts, state } from "../app/model/state.js";
import { situation } from "./cards.js";
import { currentPairing, forgetPairing, pairWith } from "./link.js";

export function openPhonePage() {
  byId("pair").onsubmit = (event) => {
    event.preventDefault();
    const isLink = pairWith(inputById("link").value);
    setText(
      byId("mistake"),
      isLink ? "" : "That is no G2 link. Paste the whole line, from http to the end of its token.",
    );
    if (isLink) inputById("link").value = "";
  };
  byId("forget").onclick = forgetPairing;
}

export function refreshPhonePage() {
  const pairing = currentPairing();
  const counts = `${counted(state.sessions.size, "session")}, ${counted(openPrompts().length, "open prompt")}.`;
  const connected = problemsInWords() ? NEEDS_FIXING : `Connected as ${state.device}`;
  setText(byId("headline"), state.link === "live" ? connected : "Not connected");
  setText(byId("situation"), situation() || counts);
  setText(byId("address"), pairing?.base.host ?? "");
  show(byId("pair"), state.link !== "live");
  show(byId("forget"), Boolean(pairing) && pairing?.link !== location.href);
}
