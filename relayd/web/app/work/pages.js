// The pages that show a session's work: `#read=changes` and `#read=call:ID`. They keep nothing once they are closed.

import { h } from "../dom.js";
import { callPage } from "./call.js";
import { changesPage } from "./changes.js";

/** @import { Reading } from "../views/reader.js" */

/** The one that is open, under its session and its name in the fragment. @type {{key: string, page: Reading} | undefined} */
let current;

/** @param {string | null} name @param {import("../model/state.js").Session | undefined} session */
export function workPage(name, session) {
  const key = `${session?.info.id} ${name}`;
  if (current?.key !== key) current = undefined;
  if (!session || !name || !(name === "changes" || name.startsWith("call:"))) return undefined;
  if (!current) {
    const body = h("div", { class: "work", tabindex: "-1" });
    const page = { body, title: "", detail: session.info.title, session: session.info.id };
    current = { key, page };
    if (name === "changes") changesPage(page, session);
    else void callPage(page, session, name.slice("call:".length));
  }
  return current.page;
}
