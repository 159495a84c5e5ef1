// Talking and reading aloud. Import it through `later.js` alone, so that only those who have a voice download it.

import { promptsOf, state } from "../model/state.js";
import { layOutHearing } from "./hearing.js";
import { hush } from "./speaker.js";
import { dropDictations, layOutTalking } from "./talking.js";

export { follow } from "./narration.js";
export { hush } from "./speaker.js";

/** @param {HTMLElement} page @param {string | null} openId */
export function layOut(page, openId) {
  const prompts = promptsOf(openId);
  layOutTalking(page, prompts);
  layOutHearing(page, prompts, state.sessions.get(openId ?? ""));
}

export function keys() {
  return state.voice.map((ability) => (ability === "listen" ? ["v", "Talk"] : ["l", "Read aloud"]));
}

export function stop() {
  hush();
  dropDictations();
}
