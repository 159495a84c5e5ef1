// All that the first card does not need. Import it through `later.js` alone, or it will delay that card.

export { askAboutPush, closeNotifications, notePushState, turnPushOff } from "./device/push.js";
export { reportView } from "./device/view.js";
export { Hud } from "./hud/hud.js";
export { lookForBetterAddress } from "./link/moving.js";
export { alerts } from "./views/alerts.js";
export { gate } from "./views/gate.js";
export { handleKey } from "./views/keys.js";
export { wholeMarkdown } from "./views/markdown.js";
export { moveOffer } from "./views/move.js";
export { SessionPage } from "./views/session.js";
export { settingsSheet } from "./views/settings.js";
