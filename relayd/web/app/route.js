// The fragment says where in the app we are: `#session=ID`, `#prompt=ID`, or nothing.

import { redraw } from "./redraw.js";

/** @param {string} name */
export function fragmentValue(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

/** @param {Record<string, string | null>} changes */
function addressWith(changes) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) fragment.delete(name);
    else fragment.set(name, value);
  }
  const text = fragment.toString();
  return location.pathname + (text && `#${text}`);
}

/** @param {Record<string, string | null>} changes */
export function editFragment(changes) {
  history.replaceState(history.state, "", addressWith(changes));
}

/** @param {string} session */
export function openSession(session) {
  if (fragmentValue("session")) editFragment({ session });
  else history.pushState("from home", "", addressWith({ session }));
  redraw();
}

export function goHome() {
  if (!fragmentValue("session")) return;
  const hasHomeBehind = history.state === "from home";
  editFragment({ session: null });
  if (hasHomeBehind) history.back();
  redraw();
}
