// The page of a device that is not paired, or no longer is.

import { h, setText } from "../dom.js";
import { icon } from "../icons.js";
import { shellWord } from "../labels.js";
import { connect } from "../link/connection.js";
import { offerPasted } from "../link/pairing.js";
import { state } from "../model/state.js";

export function pairingPage() {
  const [headline, detail, problem] = [h("h1"), h("p"), h("p", { class: "problem", role: "alert" })];
  const command = h("pre", { class: "code" });
  const field = h("input", {
    type: "text",
    id: "link",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    placeholder: "https://…#token=…",
  });
  const form = h(
    "form",
    {},
    h("label", { for: "link" }, "Or paste its link"),
    h("div", {}, field, h("button", { class: "primary" }, "Pair")),
    problem,
  );
  const element = h(
    "main",
    { class: "pairing-page" },
    h("span", { class: "emblem" }, icon("eye")),
    h("div", { role: "alert" }, headline, detail),
    h("p", {}, "Run this on your computer, and scan the code:"),
    command,
    form,
  );

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const holdsToken = offerPasted(field.value);
    setText(problem, holdsToken ? "" : "That is not a pairing link. Copy all of it, with its #token= part.");
    if (!holdsToken) return;
    field.value = "";
    connect();
  });

  const update = () => {
    let words = ["Pair this device", state.refusal || "Answer Claude Code from wherever you are."];
    if (state.link === "refused") words = ["This link cannot be used", state.refusal];
    if (state.link === "revoked")
      words = ["This device was revoked", "Its link no longer works, so it cannot see or answer anything."];
    // Both work whichever names are taken, and neither takes the pairing of another device.
    setText(command, state.formerName ? `clv pair ${shellWord(state.formerName)} --replace` : "clv pair");
    setText(headline, words[0]);
    setText(detail, words[1]);
  };
  return { element, update };
}
