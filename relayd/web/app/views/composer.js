// The box for a follow-up. Its text stays until the session is known to have it.

import { isComposing } from "../cards/chords.js";
import { button, dictatable, enable, h, setAttribute, setText, show } from "../dom.js";
import { followUp } from "../follow-ups.js";
import { icon } from "../icons.js";
import { state } from "../model/state.js";
import { redrawSoon } from "../redraw.js";
import { drafted, saveDraft } from "../storage.js";

/** @import { Session } from "../model/state.js" */

/** The receipts of a message that is with the session. */
const ACCEPTED = ["delivered", "queued", "held", "taken"];

const hasKeyboard = matchMedia("(hover: hover)");

/** @param {Session} session */
export function composer(session) {
  const key = `session:${session.info.id}`;
  const field = drafted(
    key,
    h("textarea", { rows: "1", placeholder: "Follow up…", "aria-label": "Follow-up", "aria-describedby": "caveat" }),
  );
  const send = button(
    { class: "primary round", "aria-label": "Send" },
    () => followUp(session, field.value),
    icon("send"),
  );
  const receipt = h("p", { class: "receipt", role: "status" });
  const form = h("div", { class: "composer-row" }, dictatable(field), send);
  const caveat = h("p", { class: "caveat", id: "caveat" });
  const element = h("div", { class: "composer" }, receipt, form, caveat);
  let acceptedId = "";

  field.addEventListener("input", () => {
    if (session.followUp?.status === "taken") session.followUp = undefined;
    redrawSoon();
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event) || !hasKeyboard.matches) return;
    event.preventDefault();
    if (!event.repeat) send.click();
  });

  const update = () => {
    const { followUp: last, info } = session;
    if (last && last.id !== acceptedId && ACCEPTED.includes(last.status)) {
      acceptedId = last.id;
      if (field.value === last.text) saveDraft(key, (field.value = ""));
    }
    const isListed = state.sessions.has(info.id);
    setText(receipt, last?.message ?? "");
    setAttribute(receipt, "data-status", last?.status);
    // Just after a restart, the daemon may not have found the inbox yet.
    show(form, info.canSend || field.value !== "");
    setText(
      caveat,
      info.canSend
        ? "Claude sees this as coming from another session. It answers no open prompt."
        : "This session takes no follow-ups.",
    );
    const canSend = state.link === "live" && isListed && info.canSend;
    enable(send, canSend && last?.status !== "sending" && field.value.trim() !== "");
  };
  return { element, update };
}
