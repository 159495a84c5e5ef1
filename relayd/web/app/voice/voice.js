// Talking and reading aloud. Import it through `lazy-load.js` alone, so that only those who have a voice download it.

import { promptsOf, state } from "../model/state.js";
import { dropDictations, layOutDictation } from "./dictation-field.js";
import { layOutReadAloud } from "./read-aloud-buttons.js";
import { stopReading } from "./speaker.js";

export { follow } from "./narration.js";
export { stopReading } from "./speaker.js";

/** @param {HTMLElement} page @param {string | null} openId */
export function layOut(page, openId) {
  const prompts = promptsOf(openId);
  layOutDictation(page, prompts);
  layOutReadAloud(page, prompts, state.sessions.get(openId ?? ""));
}

export function keys() {
  return state.voice.map((ability) => (ability === "listen" ? ["v", "Talk"] : ["l", "Read aloud"]));
}

export function stop() {
  stopReading();
  dropDictations();
}
