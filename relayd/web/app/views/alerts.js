// Whether a locked phone would ring, and the way to change that.

import { isIosTab } from "../device/install.js";
import { hasPush, turnPushOff, turnPushOn } from "../device/push.js";
import { button, h, setText, show } from "../dom.js";
import { state } from "../model/state.js";

/** @param {NonNullable<typeof state.push>} push */
function advice({ subscribed, problem }) {
  if (problem) return problem;
  if (subscribed) return state.canAlert ? "" : "No notification has got through yet. clv push list says why.";
  if (hasPush || state.canAlert) return "";
  const install = isIosTab ? "Add this app to your Home Screen from its settings, or run" : "Run";
  return `${install} clv push add on your computer.`;
}

/** @param {boolean} isNotice It shows only while nothing can alert the user. */
export function alerts(isNotice) {
  const [headline, detail] = [h("b"), h("span", { role: "status" })];
  const toggle = button({ class: "secondary" }, () => (state.push?.subscribed ? turnPushOff() : turnPushOn()));
  const element = h("div", { class: isNotice ? "alerts silent" : "alerts" }, h("p", {}, headline, detail), toggle);

  const update = () => {
    const { push, canAlert, link } = state;
    show(element, link === "live" && Boolean(push) && !(isNotice && canAlert));
    if (!push) return;
    setText(headline, `Clairvoyant ${canAlert ? "can" : "cannot"} alert you while this page is closed.`);
    setText(detail, advice(push));
    setText(toggle, push.subscribed ? "Turn off alerts here" : "Turn on alerts here");
    show(toggle, hasPush);
  };
  return { element, update };
}
