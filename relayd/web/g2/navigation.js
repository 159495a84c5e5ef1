// Which card is in front, and which gestures count.
//
// A gesture counts only once the glasses have confirmed what it acts on. So a card's choices, which follow its last
// page, cannot be reached past a page that was never drawn.

import { BurstFilter, SELECTION_MS } from "../app/model/burst-filter.js";
import { noteActivity } from "../app/model/prompts.js";
import { openPrompts, state } from "../app/model/state.js";
import { homeCard, noticeCard, sessionCard } from "./cards.js";
import { Cursor } from "./cursor.js";
import { bridge, onGesture, paint } from "./lens.js";
import { promptCard } from "./prompts.js";

/** @import { Prompt } from "../app/model/state.js" */
/** @import { Gesture } from "./lens.js" */
/** @import { Card } from "./cursor.js" */

/** A gesture that comes sooner was meant for what was there before, or is the same swipe again. */
const SETTLE_MS = { card: 600, step: 200 };
/** A tap counts only with this much quiet on both sides, as a double tap may come as two. */
const QUIET_MS = 350;
const REDRAW_MS = 1000;
const ASK_TO_EXIT = 1;

let cursors = [new Cursor(homeCard())];
/** Prompts that have come to the front by themselves, which each does once. @type {WeakSet<Prompt>} */
const presented = new WeakSet();
let hasLeftSession = false;

/** Where the wearer is. A new object for each change. */
let position = { cursor: cursors[0], page: 0, selected: "", settleMs: SETTLE_MS.card, isDrawn: false, isSettled: false };
let [isDrawing, isStale] = [false, false];
let [redrawing, drawnAt] = [0, 0];
const burstFilter = new BurstFilter(QUIET_MS);

export function startNavigation() {
  onGesture(handleGesture);
  refreshLens();
}

/** Call it after any change. */
export function refreshLens() {
  arrange();
  const frame = frontCursor().frame();
  const [cursor, before] = [frontCursor(), position];
  if (cursor !== before.cursor || cursor.page !== before.page || cursor.selected !== before.selected)
    markMoved(cursor === before.cursor ? SETTLE_MS.step : SETTLE_MS.card);
  isStale = isDrawing;
  if (!isDrawing) void draw(frame, position);
}

/** @param {import("./lens.js").Frame} frame @param {typeof position} drawn */
async function draw(frame, drawn) {
  isDrawing = true;
  clearTimeout(redrawing);
  const isConfirmed = await paint(frame);
  isDrawing = false;
  if (!isConfirmed) {
    markMoved(SETTLE_MS.card);
    redrawing = setTimeout(refreshLens, REDRAW_MS);
  } else if (!drawn.isDrawn) {
    const expireSelection = () => {
      if (position === drawn) deselect();
    };
    [drawn.isDrawn, drawnAt] = [true, Date.now()];
    setTimeout(() => (drawn.isSettled = true), drawn.settleMs);
    if (drawn.selected) setTimeout(expireSelection, SELECTION_MS);
  }
  if (isStale) refreshLens();
}

function frontCursor() {
  return cursors[cursors.length - 1];
}

/** @param {number} settleMs */
function markMoved(settleMs) {
  const cursor = frontCursor();
  position = { cursor, page: cursor.page, selected: cursor.selected, settleMs, isDrawn: false, isSettled: false };
}

function deselect() {
  frontCursor().selected = "";
  refreshLens();
}

function arrange() {
  closeCards((cursor) => Boolean(cursor.card.isOver?.()));
  const successor = frontCursor().card.successor?.();
  if (successor) cursors.splice(-1, 1, new Cursor(successor));
  const sessions = [...state.sessions.values()];
  const busiest = sessions.find(({ info }) => info.state !== "idle") ?? sessions[0];
  if (cursors.length === 1 && busiest && !hasLeftSession) openCard(sessionCard(busiest.info.id));
  if (frontCursor().card.holdsFront) return;
  const prompt = openPrompts().find((it) => !presented.has(it));
  if (prompt) openCard(promptCard(prompt));
  else if (state.notices.length > 0 && !cursors.some(({ card }) => card.notice)) openCard(noticeCard(state.notices[0]));
}

/** @param {Card} card */
function openCard(card) {
  frontCursor().selected = "";
  if (card.prompt) presented.add(card.prompt);
  cursors.push(new Cursor(card));
}

/** @param {(cursor: Cursor) => boolean} isClosing */
function closeCards(isClosing) {
  const closing = cursors.filter(isClosing);
  cursors = cursors.filter((cursor) => !closing.includes(cursor));
  for (const { card } of closing) card.onClose?.();
}

/** @param {Gesture} gesture */
function handleGesture(gesture) {
  // Timers stand still while the phone is locked, so the selection's timer may not have run.
  if (position.selected && position.isDrawn && Date.now() - drawnAt > SELECTION_MS) deselect();
  const target = position.isSettled ? position : undefined;
  burstFilter.note(() => {
    if (gesture === "tap" && target === position) act(gesture);
  });
  if (gesture === "covered") {
    markMoved(SETTLE_MS.card);
    deselect();
  } else if (target && gesture !== "tap" && gesture !== "other") act(gesture);
}

/** @param {Gesture} gesture */
function act(gesture) {
  const cursor = frontCursor();
  const prompt = cursors.findLast(({ card }) => card.prompt)?.card.prompt;
  if (prompt) noteActivity(prompt);
  if (gesture === "tap") {
    const next = cursor.tap();
    if (next) openCard(next);
  } else if (gesture !== "double_tap") cursor.move(gesture === "down" ? 1 : -1);
  else if (cursors.length === 1) void bridge.shutDownPageContainer(ASK_TO_EXIT);
  else {
    hasLeftSession ||= cursor.card.layout === "story";
    closeCards((it) => it === cursor);
  }
  refreshLens();
}
