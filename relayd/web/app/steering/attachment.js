// A screenshot or photo for the next follow-up.

import { shrink } from "../device/camera.js";
import { button, h, setText, show } from "../dom.js";
import { icon } from "../icons.js";
import { postWithToken } from "../link/pairing.js";
import { redraw } from "../redraw.js";

const TIME_TO_UPLOAD_MS = 60_000;

export function attachmentPicker() {
  const picker = h("input", { type: "file", accept: "image/*", hidden: true });
  const words = h("span", { role: "status" });
  const attachment = {
    /** What the daemon calls it. @type {string | undefined} */
    id: undefined,
    /** @type {File | undefined} */
    uploading: undefined,
    button: button({ class: "quiet square", "aria-label": "Attach a picture" }, () => picker.click(), icon("picture")),
    element: h("p", { class: "attachment", hidden: true }),
    clear() {
      Object.assign(attachment, { id: undefined, uploading: undefined });
      show(attachment.element, false);
      redraw();
    },
    /** @param {File} file */
    async add(file) {
      Object.assign(attachment, { id: undefined, uploading: file });
      setText(words, `Uploading ${file.name}…`);
      show(attachment.element, true);
      redraw();
      const { attachment: id, error } = await upload(file).catch(() => ({ error: "It could not be read, or sent." }));
      if (attachment.uploading !== file) return;
      Object.assign(attachment, { id, uploading: undefined });
      setText(words, id ? `Attached: ${file.name}` : `Not attached. ${error}`);
      redraw();
    },
  };
  attachment.element.append(words, button({ class: "quiet" }, attachment.clear, "Remove"), picker);
  picker.addEventListener("change", () => {
    const file = picker.files?.[0];
    picker.value = "";
    if (file) void attachment.add(file);
  });
  return attachment;
}

/** @param {File} file */
async function upload(file) {
  return (await postWithToken("attachment", await shrink(file), AbortSignal.timeout(TIME_TO_UPLOAD_MS))).json();
}
