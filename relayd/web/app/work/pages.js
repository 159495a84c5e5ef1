// The reader's pages besides prompts, by their names in `#read=`. They keep nothing once they are closed.

import { h } from "../dom.js";
import { state } from "../model/state.js";
import { newSessionPage } from "../steering/new-session.js";
import { callPage } from "./call.js";
import { changesPage } from "./changes.js";

/** @import { Session } from "../model/state.js" */
/** @import { Reading } from "../views/reader.js" */

/** The one that is open, under its session and its name in the fragment. @type {{key: string, page: Reading} | undefined} */
let current;

/** @param {string | null} name @param {Session | undefined} session */
export function workPage(name, session) {
  const key = `${session?.info.id} ${name}`;
  if (current?.key !== key) current = undefined;
  const open = name ? openerOf(name, session) : undefined;
  if (open && !current) {
    const body = h("div", { class: "work", tabindex: "-1" });
    const about = name === "new" ? undefined : session?.info;
    current = { key, page: { body, title: "", detail: about?.title ?? "", session: about?.id } };
    open(current.page);
  }
  return open && current?.page;
}

/** @param {string} name @param {Session | undefined} session @returns {((page: Reading) => unknown) | undefined} */
function openerOf(name, session) {
  // A page that opened before the connection would only say that there is none.
  if (!state.isCaughtUp && !current) return undefined;
  if (name === "new") return newSessionPage;
  if (!session) return undefined;
  if (name === "resume") return (page) => newSessionPage(page, session.info.id);
  if (name === "changes") return (page) => changesPage(page, session);
  return name.startsWith("call:") ? (page) => callPage(page, session, name.slice("call:".length)) : undefined;
}
