// The follow-ups that the agent does not have yet, below the story.

import { button, h, screenReaderText, setChildren, viewsOf } from "../dom.js";
import { forgetPending, pendingFollowUps, returnToBox, updatePending } from "../follow-ups.js";
import { redraw } from "../redraw.js";
import { order } from "../steering/stop.js";

/** @import { Pending } from "../follow-ups.js" */

/** @type {Partial<Record<Pending["status"], string>>} */
const PROGRESS = { sending: "On its way", delivered: "Waiting its turn", queued: "Waiting its turn", held: "Held" };

const bubbleOf = viewsOf((/** @type {Pending} */ pending) => {
  const choice = (/** @type {string} */ label, /** @type {typeof forgetPending} */ act) =>
    button(
      { class: "quiet" },
      () => {
        act(pending);
        redraw();
      },
      label,
    );
  const doubt = ["It may not have arrived", choice("Edit", returnToBox), choice("Dismiss", forgetPending)];
  return h(
    "div",
    { class: "entry user pending" },
    h("p", {}, screenReaderText("Not taken yet: "), pending.text),
    h("small", {}, PROGRESS[pending.status] ?? doubt, pending.canCancel && choice("Cancel", cancel)),
  );
});

/** Its words go back into the box once the daemon has dropped it. @param {Pending} pending */
function cancel(pending) {
  updatePending(pending, { isCancelled: true });
  void order({ type: "cancel_prompt", session: pending.session, prompt: pending.id });
}

export function pendingList() {
  const element = h("div", { class: "pending-list" });
  const update = (/** @type {string | undefined} */ session) =>
    setChildren(element, session ? pendingFollowUps(session).map(bubbleOf) : []);
  return { element, update };
}
