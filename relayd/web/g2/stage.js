// Which card is in front, and which gestures count.
//
// A gesture counts only once the glasses have confirmed what it acts on. So a card's choices, which follow its last
// page, cannot be reached past a page that was never drawn.

import { Presses, SELECTION_MS } from "../app/model/presses.js";
import { noteActivity } from "../app/model/prompts.js";
import { openPrompts, state } from "../app/model/state.js";
import { homeCard, noticeCard, sessionCard } from "./cards.js";
import { bridge, onGesture, paint } from "./lens.js";
import { promptCard } from "./prompts.js";
import { Reader } from "./reader.js";

/** @import { Prompt } from "../app/model/state.js" */
/** @import { Gesture } from "./lens.js" */
/** @import { Card } from "./reader.js" */

/** A gesture that comes sooner was meant for what was there before, or is the same swipe again. */
const SETTLE_MS = { card: 600, step: 200 };
/** A tap counts only with this much quiet on both sides, as a double tap may come as two. */
const QUIET_MS = 350;
const REDRAW_MS = 1000;
const ASK_TO_EXIT = 1;

let readers = [new Reader(homeCard())];
/** Each comes to the front once by itself. @type {WeakSet<Prompt>} */
const presented = new WeakSet();
let hasLeftSession = false;

/** Where the wearer is. A new object for each change. */
let spot = { reader: readers[0], page: 0, selected: "", settleMs: SETTLE_MS.card, isDrawn: false, isSteady: false };
let [isDrawing, isStale] = [false, false];
let [redrawing, drawnAt] = [0, 0];
const presses = new Presses(QUIET_MS);

export function openStage() {
  onGesture(handleGesture);
  refreshLens();
}

/** Call it after any change. */
export function refreshLens() {
  arrange();
  const frame = frontReader().frame();
  const [reader, before] = [frontReader(), spot];
  if (reader !== before.reader || reader.page !== before.page || reader.selected !== before.selected)
    unsettle(reader === before.reader ? SETTLE_MS.step : SETTLE_MS.card);
  isStale = isDrawing;
  if (!isDrawing) void draw(frame, spot);
}

/** @param {import("./lens.js").Frame} frame @param {typeof spot} drawn */
async function draw(frame, drawn) {
  isDrawing = true;
  clearTimeout(redrawing);
  const isConfirmed = await paint(frame);
  isDrawing = false;
  if (!isConfirmed) {
    unsettle(SETTLE_MS.card);
    redrawing = setTimeout(refreshLens, REDRAW_MS);
  } else if (!drawn.isDrawn) {
    [drawn.isDrawn, drawnAt] = [true, Date.now()];
    setTimeout(() => (drawn.isSteady = true), drawn.settleMs);
    if (drawn.selected) setTimeout(() => spot === drawn && deselect(), SELECTION_MS);
  }
  if (isStale) refreshLens();
}

function frontReader() {
  return readers[readers.length - 1];
}

/** @param {number} settleMs */
function unsettle(settleMs) {
  const reader = frontReader();
  spot = { reader, page: reader.page, selected: reader.selected, settleMs, isDrawn: false, isSteady: false };
}

function deselect() {
  frontReader().selected = "";
  refreshLens();
}

function arrange() {
  closeCards((reader) => Boolean(reader.card.isOver?.()));
  const successor = frontReader().card.successor?.();
  if (successor) readers.splice(-1, 1, new Reader(successor));
  const sessions = [...state.sessions.values()];
  const busiest = sessions.find(({ info }) => info.state !== "idle") ?? sessions[0];
  if (readers.length === 1 && busiest && !hasLeftSession) openCard(sessionCard(busiest.info.id));
  if (frontReader().card.holdsFront) return;
  const prompt = openPrompts().find((it) => !presented.has(it));
  if (prompt) openCard(promptCard(prompt));
  else if (state.notices.length > 0 && !readers.some(({ card }) => card.notice)) openCard(noticeCard(state.notices[0]));
}

/** @param {Card} card */
function openCard(card) {
  frontReader().selected = "";
  if (card.prompt) presented.add(card.prompt);
  readers.push(new Reader(card));
}

/** @param {(reader: Reader) => boolean} isClosing */
function closeCards(isClosing) {
  const closing = readers.filter(isClosing);
  readers = readers.filter((reader) => !closing.includes(reader));
  for (const { card } of closing) card.onClose?.();
}

/** @param {Gesture} gesture */
function handleGesture(gesture) {
  // Timers stand still while the phone is locked, so the selection's own may not have run.
  if (spot.selected && spot.isDrawn && Date.now() - drawnAt > SELECTION_MS) deselect();
  const target = spot.isSteady ? spot : undefined;
  presses.note(() => gesture === "tap" && target === spot && act(gesture));
  if (gesture === "covered") {
    unsettle(SETTLE_MS.card);
    deselect();
  } else if (target && gesture !== "tap" && gesture !== "other") act(gesture);
}

/** @param {Gesture} gesture */
function act(gesture) {
  const reader = frontReader();
  const prompt = readers.findLast(({ card }) => card.prompt)?.card.prompt;
  if (prompt) noteActivity(prompt);
  if (gesture === "tap") {
    const next = reader.tap();
    if (next) openCard(next);
  } else if (gesture !== "double_tap") reader.move(gesture === "down" ? 1 : -1);
  else if (readers.length === 1) void bridge.shutDownPageContainer(ASK_TO_EXIT);
  else {
    hasLeftSession ||= reader.card.layout === "story";
    closeCards((it) => it === reader);
  }
  refreshLens();
}
