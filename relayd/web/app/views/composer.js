// The box for a follow-up.

import { isComposing } from "../cards/chords.js";
import { button, dictatable, enable, h, setAttribute, setText, show } from "../dom.js";
import { followUp } from "../follow-ups.js";
import { icon } from "../icons.js";
import { state } from "../model/state.js";
import { redrawSoon } from "../redraw.js";
import { drafted } from "../storage.js";

/** @import { Session } from "../model/state.js" */

const hasKeyboard = matchMedia("(hover: hover)");

/** @param {Session} session */
export function composer(session) {
  const field = drafted(
    `session:${session.info.id}`,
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
    const isListed = state.sessions.has(info.id);
    setText(receipt, last?.message ?? "");
    setAttribute(receipt, "data-status", last?.status);
    // Just after a restart, the daemon may not have found the inbox yet.
    show(form, info.canSend || field.value !== "");
    setText(
      caveat,
      info.canSend
        ? "Claude sees this as coming from another session. It answers no open prompt."
        : `This session ${session.ended ? "has ended" : "takes no follow-ups"}.`,
    );
    const canSend = state.link === "live" && isListed && info.canSend;
    enable(send, canSend && field.value.trim() !== "");
  };
  return { element, update };
}
