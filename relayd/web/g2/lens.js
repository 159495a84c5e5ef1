// The glasses, through the Even Hub SDK: three text containers, and the touchpad.

import { LINES_PER_PAGE } from "./text.js";

/** @import { EvenAppBridge, EvenHubEvent } from "../vendor/even_hub_sdk/index.js" */

/**
 * @typedef {[title: string, body: string, footer: string]} Frame
 * @typedef {"tap" | "double_tap" | "up" | "down" | "covered" | "other"} Gesture
 * `covered`: the glasses' own menu came or went. `other`: a touch that does nothing, but may be part of a burst.
 */

// The SDK is imported dynamically, so that the build leaves it out of our bundle.
const sdk = await import("../vendor/even_hub_sdk/index.js");

const LINE_HEIGHT = 27;
const CONTAINERS = [
  { containerName: "title", yPosition: 0, height: LINE_HEIGHT, textColor: 3 },
  { containerName: "body", yPosition: 36, height: LINES_PER_PAGE * LINE_HEIGHT, isEventCapture: 1 },
  { containerName: "footer", yPosition: 261, height: LINE_HEIGHT },
].map((it, at) => ({ containerID: at + 1, xPosition: 0, width: 576, paddingLength: 0, isEventCapture: 0, ...it }));
const TIME_TO_DRAW_MS = 5000;

/** @type {Record<number, Gesture>} */
const GESTURES = {
  [sdk.OsEventTypeList.CLICK_EVENT]: "tap",
  [sdk.OsEventTypeList.DOUBLE_CLICK_EVENT]: "double_tap",
  [sdk.OsEventTypeList.SCROLL_TOP_EVENT]: "up",
  [sdk.OsEventTypeList.SCROLL_BOTTOM_EVENT]: "down",
  [sdk.OsEventTypeList.FOREGROUND_ENTER_EVENT]: "covered",
  [sdk.OsEventTypeList.FOREGROUND_EXIT_EVENT]: "covered",
  [sdk.OsEventTypeList.ABNORMAL_EXIT_EVENT]: "covered",
  [sdk.OsEventTypeList.SYSTEM_EXIT_EVENT]: "covered",
  [sdk.OsEventTypeList.LONG_PRESS_EVENT]: "other",
  [sdk.OsEventTypeList.LONG_PRESS_RELEASE_EVENT]: "other",
};

/** @type {EvenAppBridge} */
export const bridge = await sdk.waitForEvenAppBridge();

let hasPage = false;
/** What the lens holds, if we know. @type {Frame | undefined} */
let onLens;

/** Whether the glasses confirmed the frame. Wait for the result before painting the next. @param {Frame} frame */
export async function paint(frame) {
  const changed = CONTAINERS.filter((_, at) => frame[at] !== onLens?.[at]);
  if (changed.length === 0) return true;
  onLens = undefined;
  const isDrawn = await new Promise((resolve) => {
    const limit = setTimeout(() => resolve(false), TIME_TO_DRAW_MS);
    (changed.length === 1 ? upgrade(changed[0], frame) : rebuild(frame))
      .then(resolve, () => resolve(false))
      .finally(() => clearTimeout(limit));
  });
  if (isDrawn === true) onLens = frame;
  return isDrawn === true;
}

/** @param {(gesture: Gesture) => void} handle */
export function onGesture(handle) {
  bridge.onEvenHubEvent((event) => {
    const gesture = gestureOf(event);
    if (gesture === "covered") onLens = undefined;
    if (gesture) handle(gesture);
  });
}

/** The SDK gives no type for a tap, nor for an event that it does not know. Only the raw data tells them apart. */
function gestureOf(/** @type {EvenHubEvent} */ { textEvent, sysEvent, jsonData }) {
  const event = textEvent ?? sysEvent;
  const rawType = sdk.pickLoose(jsonData ?? {}, "eventType");
  return event && GESTURES[event.eventType ?? rawType ?? sdk.OsEventTypeList.CLICK_EVENT];
}

/** Unlike a rebuild, an upgrade does not flicker. @param {typeof CONTAINERS[0]} container @param {Frame} frame */
function upgrade({ containerID, containerName }, frame) {
  const content = frame[containerID - 1] || " ";
  return bridge.textContainerUpgrade(new sdk.TextContainerUpgrade({ containerID, containerName, content }));
}

/** @param {Frame} frame */
async function rebuild(frame) {
  const textObject = CONTAINERS.map((it, at) => new sdk.TextContainerProperty({ ...it, content: frame[at] || " " }));
  const page = { containerTotalNum: textObject.length, textObject };
  // After a reload of this page the glasses still have ours, and refuse to create another.
  const isCreated =
    !hasPage &&
    (await bridge.createStartUpPageContainer(new sdk.CreateStartUpPageContainer(page))) ===
      sdk.StartUpPageCreateResult.success;
  const isDrawn = isCreated || (await bridge.rebuildPageContainer(new sdk.RebuildPageContainer(page)));
  hasPage ||= isDrawn;
  return isDrawn;
}
