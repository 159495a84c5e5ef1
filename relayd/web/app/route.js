// The fragment says where in the app we are: `#session=ID`, `#prompt=ID`, `#read=ID` for a prompt on the whole screen,
// or nothing.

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

/** Opens a page that Back leaves again. @param {Record<string, string | null>} changes */
export function openPage(changes) {
  history.pushState("opened here", "", addressWith(changes));
  redraw();
}

/** Leaves the page that this name in the fragment stands for. @param {string} name */
export function closePage(name) {
  if (fragmentValue(name) === null) return;
  const hasPageBehind = history.state === "opened here";
  // Going back takes a moment, in which the page must already be gone.
  editFragment({ [name]: null });
  if (hasPageBehind) history.back();
  redraw();
}

/** @param {string} session */
export function openSession(session) {
  if (!fragmentValue("session") || fragmentValue("read")) return openPage({ session, read: null });
  editFragment({ session });
  redraw();
}

export function goBack() {
  closePage(fragmentValue("read") ? "read" : "session");
}
