// The box for a follow-up, which says which way its text will go.

import { isComposing } from "../cards/chords.js";
import { button, dictatable, enable, h, setAttribute, setText, show } from "../dom.js";
import { followUp } from "../follow-ups.js";
import { icon } from "../icons.js";
import { state } from "../model/state.js";
import { redrawSoon } from "../redraw.js";
import { openPage } from "../route.js";
import { attachmentPicker } from "../steering/attachment.js";
import { drafted, replaceDraft } from "../storage.js";

/** @import { Session } from "../model/state.js" */

const COMMANDS = ["/compact", "/clear", "/plan"];

const hasKeyboard = matchMedia("(hover: hover)");

/** @param {Session} session */
function routeInWords({ info, facts, ended }) {
  if (ended) return "This session has ended.";
  if (!info.canSend) return "This session takes no follow-ups.";
  if (!facts?.canType) return "Claude sees this as coming from another session. It answers no open prompt.";
  return info.state === "idle" ? "Goes in as your own words." : "Goes in as your own words, once the session is idle.";
}

/** @param {Session} session */
export function composer(session) {
  const key = `session:${session.info.id}`;
  const field = drafted(
    key,
    h("textarea", { rows: "1", placeholder: "Follow up…", "aria-label": "Follow-up", "aria-describedby": "caveat" }),
  );
  const picture = attachmentPicker();
  const submit = () => {
    void followUp(session, field.value, picture.id);
    // Text that is too long stays in the box, and so does its picture.
    if (field.value === "") picture.clear();
  };
  const send = button({ class: "primary round", "aria-label": "Send" }, submit, icon("send"));
  // A tap only fills the box, as /clear cannot be undone.
  const commands = h(
    "div",
    { class: "commands" },
    COMMANDS.map((command) =>
      button(
        { class: "quiet" },
        () => {
          replaceDraft(key, command);
          redrawSoon();
        },
        command,
      ),
    ),
  );
  const resume = button({ class: "secondary resume" }, () => openPage({ read: "resume" }), "Resume");
  const receipt = h("p", { class: "receipt", role: "status" });
  const form = h("div", { class: "composer-row" }, picture.button, dictatable(field), send);
  const caveat = h("p", { class: "caveat", id: "caveat" });
  const element = h("div", { class: "composer" }, receipt, commands, picture.element, form, resume, caveat);

  field.addEventListener("input", () => {
    if (session.followUp?.status === "taken") session.followUp = undefined;
    redrawSoon();
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event) || !hasKeyboard.matches) return;
    event.preventDefault();
    if (!event.repeat) send.click();
  });
  field.addEventListener("paste", ({ clipboardData }) => {
    const image = [...(clipboardData?.files ?? [])].find(({ type }) => type.startsWith("image/"));
    if (image) void picture.add(image);
  });

  const update = () => {
    const { followUp: last, info, facts, ended } = session;
    setText(receipt, last?.message ?? "");
    setAttribute(receipt, "data-status", last?.status);
    // Just after a restart, the daemon may not have found the inbox yet.
    show(form, info.canSend || field.value !== "");
    show(commands, Boolean(facts?.canType) && !ended && info.state === "idle" && field.value === "");
    show(resume, Boolean(ended));
    setText(caveat, routeInWords(session));
    const canSend = state.link === "live" && state.sessions.has(info.id) && info.canSend;
    enable(send, canSend && !picture.uploading && field.value.trim() !== "");
  };
  return { element, update };
}
