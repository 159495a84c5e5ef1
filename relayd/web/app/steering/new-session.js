// The page that starts a session: `#read=new`, or `#read=resume` over a session that has ended.

import { button, dictatable, enable, h, setText } from "../dom.js";
import { ask } from "../link/requests.js";
import { displayText } from "../model/notices.js";
import { redraw } from "../redraw.js";
import { editFragment } from "../route.js";
import { addToDraft, drafted, replaceDraft, saveSharedRecord, sharedRecord } from "../storage.js";
import { failure, remark } from "../work/widgets.js";

/** @import { Projects, Started } from "../model/protocol.js" */

/** @param {import("../views/reader.js").Reading} page @param {string} [resume] The session to go on with. */
export async function newSessionPage(page, resume) {
  page.title = resume ? "Resume" : "New session";
  page.body.replaceChildren(remark("Loading…"));
  /** @type {Awaited<ReturnType<typeof ask<Projects>>>} */
  const reply = await ask({ type: "list_projects" });
  if (!reply.ok) return page.body.replaceChildren(failure(reply.message, () => void newSessionPage(page, resume)));
  if (!resume && reply.projects.length === 0)
    return page.body.replaceChildren(remark("No project yet. Run claude once in a folder at your desk, and trust it."));
  page.body.replaceChildren(startForm(reply, resume));
  redraw();
}

/** @param {Projects} choices @param {string | undefined} resume */
function startForm({ projects, modes }, resume) {
  const last = sharedRecord("started");
  const option = (/** @type {string} */ value, /** @type {string} */ label, /** @type {string} */ chosen) =>
    h("option", { value, selected: value === chosen }, label);
  const isShared = (/** @type {string} */ name) => projects.filter((it) => it.name === name).length > 1;
  const folder = h("select", {}, projects.map((it) => option(it.folder, isShared(it.name) ? it.folder : it.name, last.folder)));
  const mode = h("select", {}, modes.map((it) => option(it.mode, it.label, last.mode)));
  const key = resume ? `resume:${resume}` : "new-session";
  const text = drafted(key, h("textarea", { rows: "5", "aria-label": "What should it do?", placeholder: "What should it do?" }));
  const problem = h("p", { class: "problem", role: "alert" });
  const label = resume ? "Resume" : "Start";

  const start = async () => {
    if (!text.value.trim()) return text.focus();
    enable(submit, false);
    setText(submit, "Starting…");
    const place = resume ? { resume } : { folder: folder.value };
    /** @type {Awaited<ReturnType<typeof ask<Started>>>} */
    const reply = await ask({ type: "start_session", ...place, text: text.value, mode: mode.value });
    enable(submit, true);
    setText(submit, label);
    setText(problem, reply.ok ? "" : reply.message);
    if (!reply.ok) return;
    if (!reply.sent) addToDraft(`session:${reply.session}`, text.value);
    replaceDraft(key, "");
    saveSharedRecord("started", { ...last, ...(resume ? {} : place), mode: mode.value });
    if (reply.remark) displayText(reply.remark);
    if (submit.isConnected) editFragment({ read: null, session: reply.session });
    redraw();
  };
  const submit = button({ class: "primary" }, start, label);
  return h(
    "div",
    { class: "form new-session" },
    !resume && h("label", {}, "Project", folder),
    h("label", {}, "Permissions", mode),
    dictatable(text),
    problem,
    submit,
  );
}
