// Whether a locked phone would ring, and the way to change that.

import { isIosTab } from "../device/install.js";
import { hasPush, isPushBlocked, turnPushOff, turnPushOn } from "../device/push.js";
import { button, h, setText, show } from "../dom.js";
import { state } from "../model/state.js";

/** @param {NonNullable<typeof state.push>} push */
function advice({ subscribed, selfSigned, problem }) {
  if (isPushBlocked()) return "Notifications are blocked for this site. Allow them in the browser's settings.";
  if (problem) return problem;
  if (subscribed && !state.alertsHere) return "No notification has got through yet. clv push list says why.";
  if (state.alertsByNtfy) return "";
  const others = state.canAlert ? "Only another device can. " : "";
  if (hasPush) return others;
  // On an iPhone, only an app on the Home Screen gets notifications, and only with a certificate that it trusts.
  const install = isIosTab && !selfSigned ? "Add this app to your Home Screen from its settings, or run" : "Run";
  return `${others}${install} clv push add on your computer.`;
}

/** @param {boolean} canAlertHere */
function headlineOf(canAlertHere) {
  if (canAlertHere) return "This device can alert you while this page is closed.";
  if (state.alertsByNtfy) return "While this page is closed, alerts come only in the ntfy app.";
  return "This device cannot alert you while this page is closed.";
}

/** @param {boolean} isNotice It shows only while neither this browser nor ntfy can alert the user. */
export function alerts(isNotice) {
  const [headline, detail] = [h("b"), h("span", { role: "status" })];
  const toggle = button({ class: "secondary" }, () => (state.push?.subscribed ? turnPushOff() : turnPushOn()));
  const element = h("div", { class: isNotice ? "alerts silent" : "alerts" }, h("p", {}, headline, detail), toggle);

  const update = () => {
    const { push, link } = state;
    // A tab on an iPhone has no notifications of its own, and shares its pairing with the app on the Home Screen.
    const canAlertHere = state.alertsHere && (hasPush ? Notification.permission === "granted" : isIosTab);
    show(element, link === "live" && Boolean(push) && !(isNotice && (canAlertHere || state.alertsByNtfy)));
    if (!push) return;
    setText(headline, headlineOf(canAlertHere));
    setText(detail, canAlertHere ? push.problem : advice(push));
    setText(toggle, push.subscribed ? "Turn off alerts here" : "Turn on alerts here");
    show(toggle, hasPush);
  };
  return { element, update };
}
