// The buttons that read a prompt or a reply aloud, and stop it. They take no height, so that speech moves no card.

import { cardOf } from "../cards/card.js";
import { button, h, setAttribute, setText, show, viewsOf } from "../dom.js";
import { lineIcon } from "../icons.js";
import { state } from "../model/state.js";
import { redraw } from "../redraw.js";
import { speechOfPrompt, speechOfReply } from "./narration.js";
import { readNow, speaker, stopReading } from "./speaker.js";

/** @import { Prompt, Session } from "../model/state.js" */

const LOUDSPEAKER = "M4 9.5v5h3.5L12 18.5v-13l-4.5 4zM15.5 9a4 4 0 0 1 0 6M18 6a8 8 0 0 1 0 12";
const STOP = "M12 2a10 10 0 1 0 0 20a10 10 0 0 0 0-20M9.5 9.5h5v5h-5zM11.5 11.5h1v1h-1z";

/** @param {string} label @param {() => void} read */
function readAloudButton(label, read) {
  const element = button(
    { class: "voice read-aloud quiet square", "aria-keyshortcuts": "l" },
    () => (element.hasAttribute("data-reading") ? stopReading() : read()),
    lineIcon("loudspeaker", LOUDSPEAKER),
    lineIcon("stop", STOP),
  );
  /** @param {boolean} isOffered @param {boolean} isReading */
  const update = (isOffered, isReading) => {
    show(element, isReading || (isOffered && state.voice.includes("speak")));
    setAttribute(element, "data-reading", isReading);
    for (const name of ["aria-label", "title"]) setAttribute(element, name, isReading ? "Stop reading" : label);
  };
  return { element, update };
}

const promptButtonOf = viewsOf((/** @type {Prompt} */ prompt) => {
  const readAloud = readAloudButton("Read aloud", () => {
    if (!prompt.ending) readNow(speechOfPrompt(prompt));
  });
  cardOf(prompt).element.querySelector("header")?.append(readAloud.element);
  return readAloud;
});

const partsOf = viewsOf((/** @type {HTMLElement} */ page) => {
  /** @type {Session | undefined} */
  let shown;
  const stop = readAloudButton("", stopReading);
  const reply = readAloudButton("Read the last reply aloud", () => {
    if (shown) readNow(speechOfReply(shown));
  });
  const words = h("span", { role: "status" });
  // Any click starts speech that was blocked.
  const remedy = button({ class: "quiet" }, () => {
    Object.assign(speaker, { problem: "", isBlocked: false });
    redraw();
  });
  const banner = h("aside", { class: "banner", "aria-label": "Reading aloud" }, words, remedy);
  page.querySelector(".bar .link")?.before(stop.element);
  page.querySelector(".session > header")?.append(reply.element);
  page.querySelector(".strip")?.before(banner);

  return (/** @type {Session | undefined} */ session) => {
    const { speech, isBlocked, problem } = speaker;
    shown = session;
    stop.update(false, Boolean(speech) && !session);
    reply.update(Boolean(session?.story.some(({ kind }) => kind === "text")), Boolean(speech));
    show(banner, isBlocked || problem !== "");
    setText(words, isBlocked ? "The browser reads aloud only after a tap." : problem && `Not read aloud. ${problem}`);
    setText(remedy, isBlocked ? "Listen" : "OK");
  };
});

/** @param {HTMLElement} page @param {Prompt[]} prompts The prompts on the page. @param {Session | undefined} session */
export function layOutReadAloud(page, prompts, session) {
  for (const prompt of prompts) promptButtonOf(prompt).update(true, speaker.speech?.subject === prompt);
  partsOf(page)(session);
}
