// Photos come from the phone's own camera app, so the page never has the camera itself.

import { postWithToken } from "../link/pairing.js";
import { client } from "../model/client.js";
import { addNotice, removeNotice } from "../model/notices.js";
import { state } from "../model/state.js";
import { redraw } from "../redraw.js";
import { settings } from "../storage.js";

/** The model sees no more detail than this. */
const LONGEST_SIDE_PX = 1568;
const TIME_TO_UPLOAD_MS = 60_000;

export function isHandheld() {
  return matchMedia("(pointer: coarse)").matches;
}

export function canTakePhotos() {
  return isHandheld() && !settings.hud;
}

/** @param {{request: string, seconds: number}} message */
export function receivePhotoRequest({ request, seconds }) {
  const text = "Only a photo that you take now is sent.";
  if (canTakePhotos()) addNotice({ kind: "photo", id: request, text }, seconds);
  else client.send({ type: "photo_error", request, message: "This device cannot take photos now." });
}

/** @param {import("../model/state.js").Notice} notice @param {File} file */
export async function sendPhoto(notice, file) {
  if (!state.notices.includes(notice))
    return addNotice({ kind: "display", id: notice.id, text: "That photo came too late, and was not sent." });
  notice.text = "Sending…";
  redraw();
  if (await upload(notice.id, file).catch(() => false)) removeNotice(notice);
  else notice.text = "The photo could not be sent. Try again.";
  redraw();
}

/** Whether the daemon took the photo. @param {string} request @param {File} file */
async function upload(request, file) {
  const path = `photo?${new URLSearchParams({ request })}`;
  return (await postWithToken(path, await shrink(file), AbortSignal.timeout(TIME_TO_UPLOAD_MS))).ok;
}

/** Redrawing the photo also strips where and when it was taken. @param {File} file */
export async function shrink(file) {
  const photo = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(photo.width, photo.height));
  const canvas = new OffscreenCanvas(Math.ceil(photo.width * scale), Math.ceil(photo.height * scale));
  canvas.getContext("2d")?.drawImage(photo, 0, 0, canvas.width, canvas.height);
  photo.close();
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}
