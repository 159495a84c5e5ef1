// The web app and the G2 app share one model. Each fills in here, as it starts, what it does in its own way.

/** @import { Notice, Prompt } from "./state.js" */

/**
 * @typedef {object} Client
 * @property {(message: object) => void} send
 * @property {() => void} redraw For a change that no message or input has made.
 * @property {() => void} reconnect
 * @property {boolean} [loadsHistory]
 * @property {string} answerLostText
 * @property {(prompt: Prompt) => number} lingerMs How long an ended prompt stays to say how it ended.
 * @property {(prompt: Prompt) => void} [onPromptEnded]
 * @property {(notice: Notice) => void} [onNotice]
 */

export const client = /** @type {Client} */ ({});
