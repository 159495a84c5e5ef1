// All that the first card does not need. Import it through `lazy-load.js` alone, or it will delay that card.

export { colourDiff } from "./code/colours.js";
export { copyButton } from "./code/copy.js";
export { askAboutPush, closeNotifications, notePushState, turnPushOff } from "./device/push.js";
export { reportView } from "./device/visibility.js";
export { lookForBetterAddress } from "./link/better-address.js";
export { alerts } from "./views/alerts.js";
export { handleKey } from "./views/keys.js";
export { wholeMarkdown } from "./views/markdown.js";
export { moveOffer } from "./views/move-offer.js";
export { pairingPage } from "./views/pairing-page.js";
export { Reader } from "./views/reader.js";
export { SessionPage } from "./views/session.js";
export { settingsSheet } from "./views/settings.js";
export { workPage } from "./work/pages.js";
export { stopButton } from "./steering/stop.js";
