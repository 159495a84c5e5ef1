// What is different in a session's working tree: the files, and then each diff.

import { tally } from "../cards/content.js";
import { exact } from "../cards/exact-text.js";
import { button, h } from "../dom.js";
import { changesInWords } from "../labels.js";
import { ask } from "../link/requests.js";
import { failure, quotableDiff, remark } from "./widgets.js";

/** @import { ChangedFile, Changes, Since } from "../model/protocol.js" */
/** @import { Session } from "../model/state.js" */
/** @typedef {(file?: string) => ReturnType<typeof ask<Changes>>} Fetch */

/** @type {[Since, string][]} */
const SCOPES = [
  ["commit", "Not committed"],
  ["session", "Since it began"],
];
const STATUSES = { changed: "", new: "new", deleted: "deleted" };
const WITHHELD = { binary: "A binary file", huge: "Too large to show", link: "A link", submodule: "A submodule" };

/** @param {import("../views/reader.js").Reading} page @param {Session} session @param {Since} since */
export function changesPage(page, session, since = "commit") {
  /** @type {Fetch} */
  const fetchChanges = (file) => ask({ type: "get_changes", session: session.info.id, since, file });
  const choices = SCOPES.map(([scope, label]) =>
    button({ class: "quiet", "aria-pressed": String(scope === since) }, () => changesPage(page, session, scope), label),
  );
  const [scopes, result] = [h("div", { class: "scopes" }, choices), h("div", {}, remark("Loading…"))];
  page.title = "Changes";
  page.body.replaceChildren(scopes, result);

  void fetchChanges().then((reply) => {
    if (!reply.ok) return result.replaceChildren(failure(reply.message, () => changesPage(page, session, since)));
    const { files, source } = reply;
    const sum = (/** @type {"added" | "removed"} */ name) => files.reduce((total, file) => total + file[name], 0);
    const total = changesInWords({ files: files.length, added: sum("added"), removed: sum("removed") });
    const sections = files.map((file) => fileSection(file, session, fetchChanges));
    const rows = files.map((file, index) => h("li", {}, button({ class: "file" }, sections[index].open, ...heading(file))));
    scopes.hidden = source === "edits";
    result.replaceChildren(
      h("h3", {}, files.length > 0 ? total : "Nothing has changed"),
      remark(source === "edits" ? "This is no git repository, so these are only the session's own edits." : ""),
      remark(reply.remark),
      h("ul", { class: "files", hidden: files.length < 2 }, rows),
      h("div", {}, sections.map((it) => it.element)),
    );
  });
}

/** @param {ChangedFile} file */
function heading(file) {
  const status = STATUSES[file.status] && h("span", { class: "dim" }, ` ${STATUSES[file.status]}`);
  return [h("span", {}, h("b", { class: "code" }, exact(file.path)), status), tally(file)];
}

/** @param {ChangedFile} file @param {Session} session @param {Fetch} fetchChanges */
function fileSection(file, session, fetchChanges) {
  const head = h("h4", { class: "file" }, heading(file));
  const element = h("section", { class: "content" });
  let isMissing = file.diff === undefined && !file.withheld;
  const draw = (/** @type {ChangedFile | undefined} */ found) => {
    const words = !found ? "It is no longer changed" : found.withheld && WITHHELD[found.withheld];
    element.replaceChildren(head, words ? h("p", { class: "dim" }, words) : quotableDiff(found?.diff ?? "", file.path, session));
  };
  const load = async () => {
    isMissing = false;
    element.replaceChildren(head, remark("Loading…"));
    const reply = await fetchChanges(file.path);
    if (reply.ok) draw(reply.files.at(0));
    else element.replaceChildren(head, failure(reply.message, load));
  };
  if (isMissing) element.append(head, button({ class: "quiet" }, load, "Show the diff"));
  else draw(file);
  const open = () => {
    element.scrollIntoView();
    if (isMissing) void load();
  };
  return { element, open };
}
