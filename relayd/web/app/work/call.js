// One tool call: its whole input, and what came of it.

import { content } from "../cards/content.js";
import { wrapSpans } from "../code/colours.js";
import { copyButton } from "../code/copy.js";
import { button, h, setText } from "../dom.js";
import { ask } from "../link/requests.js";
import { entriesOf } from "../model/story.js";
import { redraw } from "../redraw.js";
import { markdown } from "../views/markdown.js";
import { drawEntry } from "../views/story.js";
import { failure, quotableDiff, remark } from "./widgets.js";

/** @import { CallDetails, Image, Output } from "../model/protocol.js" */
/** @import { Session } from "../model/state.js" */
/** @typedef {(before?: number) => ReturnType<typeof ask<CallDetails>>} Fetch */

const OUTCOMES = { done: "Done", failed: "Failed", denied: "Denied", interrupted: "Interrupted" };

/** @param {import("../views/reader.js").Reading} page @param {Session} session @param {string} id */
export async function callPage(page, session, id) {
  /** @type {Fetch} */
  const fetchCall = (before) => ask({ type: "get_call", session: session.info.id, call: id, before });
  const again = () => void callPage(page, session, id);
  const entry = session.story.findLast((it) => it.id === id);
  const known = () => h("div", { class: "content", hidden: !entry }, h("pre", { class: "code" }, entry?.text));
  page.title = entry?.tool ?? "A call";
  page.body.replaceChildren(known(), remark("Loading…"));

  const reply = await fetchCall();
  if (!reply.ok) return page.body.replaceChildren(known(), failure(reply.message, again));
  const { call, outcome, exitStatus, output, diff, image, events } = reply;
  const isReport = events !== undefined && output?.before === undefined;
  const verdict = [outcome ? OUTCOMES[outcome] : "Still running", exitStatus !== undefined && `exit status ${exitStatus}`];
  const parts = [
    content(diff === undefined ? call : { ...call, diff: undefined }),
    diff !== undefined && h("div", { class: "content" }, quotableDiff(diff, call.subject ?? "", session)),
    image && picture(image),
    events && h("div", { class: "entries" }, entriesOf(events).map(drawEntry)),
    output?.text && (isReport ? h("div", { class: "entries" }, markdown(output.text)) : printed(output, fetchCall)),
    remark(reply.remark),
    h(
      "p",
      { class: "verdict-line", "data-outcome": outcome },
      h("b", {}, verdict.filter(Boolean).join(", ")),
      !outcome && button({ class: "quiet" }, again, "Refresh"),
      output?.text && copyButton("Copy the output", () => output.text),
    ),
  ];
  page.title = call.tool;
  page.body.replaceChildren(h("div", {}, parts));
  redraw();
  // What matters of a command's output is mostly at its end.
  if (page.body.isConnected && output && call.kind === "command") scrollTo(0, document.documentElement.scrollHeight);
}

/** @param {Output} last @param {Fetch} fetchCall */
function printed(last, fetchCall) {
  let { before } = last;
  const showEarlier = async () => {
    earlier.setAttribute("aria-disabled", "true");
    const reply = await fetchCall(before);
    earlier.removeAttribute("aria-disabled");
    if (!reply.ok || !reply.output) return setText(earlier, reply.ok ? "There is no more." : reply.message);
    const fromEnd = document.documentElement.scrollHeight - scrollY;
    earlier.after(piece(reply.output));
    last.text = reply.output.text + last.text;
    ({ before } = reply.output);
    earlier.hidden = before === undefined;
    if (earlier.isConnected) scrollTo(0, document.documentElement.scrollHeight - fromEnd);
  };
  const earlier = button({ class: "quiet earlier", hidden: before === undefined }, showEarlier, "Show earlier output");
  return h("div", { class: "printed", role: "group", "aria-label": "Output" }, earlier, piece(last));
}

/** @param {Output} output */
function piece({ text, styles }) {
  const element = h("pre", { class: "output" }, text);
  wrapSpans(
    element,
    styles.map(({ from, to, names }) => ({ from, to, kind: names.map((name) => `ansi-${name}`).join(" ") })),
  );
  return element;
}

/** On a canvas, as the page may load images from the daemon's own files alone. @param {Image} image */
function picture({ mediaType, data }) {
  const canvas = h("canvas", { role: "img", "aria-label": "The image that was read" });
  const draw = async () => {
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    const bitmap = await createImageBitmap(new Blob([bytes], { type: mediaType }));
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
  };
  draw().catch(() => canvas.replaceWith(remark("This browser cannot show the image.")));
  return canvas;
}
