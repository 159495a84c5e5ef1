// Photos come from the phone's own camera app, so the page never has the camera itself.

import { currentToken } from "../link/pairing.js";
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

/** Whether the daemon took it. @param {string} request @param {File} file */
export async function upload(request, file) {
  try {
    const response = await fetch(`photo?${new URLSearchParams({ request })}`, {
      method: "POST",
      body: await shrink(file),
      headers: { authorization: `Bearer ${currentToken()}` },
      signal: AbortSignal.timeout(TIME_TO_UPLOAD_MS),
    });
    return response.ok;
  } catch {
    return false;
  }
}

/** Drawing it anew also leaves behind where and when it was taken. @param {File} file */
async function shrink(file) {
  const photo = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(photo.width, photo.height));
  const canvas = new OffscreenCanvas(Math.ceil(photo.width * scale), Math.ceil(photo.height * scale));
  canvas.getContext("2d")?.drawImage(photo, 0, 0, canvas.width, canvas.height);
  photo.close();
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}
