// All that the app knows. Views read it; the daemon's messages and the user's actions change it.

import { client } from "./client.js";

/** @import { Answer, Cancel, Delivery, FollowUpState, MessageOf, RecentSession, Request, SessionInfo, Todo } from "./protocol.js" */
/** @import { Entry } from "./story.js" */

/**
 * @typedef {"connecting" | "live" | "reconnecting" | "unreachable" | "other_tab" | "unpaired" | "revoked" | "refused"} Link
 *
 * @typedef {Delivery | FollowUpState | "sending" | "unknown"} Receipt
 *
 * @typedef {object} Session
 * @property {SessionInfo} info
 * @property {Entry[]} story
 * @property {Todo[]} todos
 * @property {{before?: string, isLoading?: boolean, problem?: string}} [earlier] If there is more before `story`.
 * @property {boolean} [hasHistory]
 * @property {Partial<MessageOf<"session_facts">>} [facts]
 * @property {RecentSession} [ended]
 * @property {{id: string, text: string, status: Receipt, message: string}} [followUp] The last one sent.
 *
 * @typedef {object} Prompt
 * @property {Request} request
 * @property {number} openedAt By this device's clock.
 * @property {number} [expiresAt] When the agent may deny it by itself.
 * @property {Answer} [sent] Our answer, until the daemon has confirmed or refused it.
 * @property {string} [problem] Why our last answer decided nothing.
 * @property {{outcome: Cancel["outcome"] | "unknown", by?: string, stopped?: boolean}} [ending] Shown for a moment before the prompt goes.
 *
 * @typedef {object} Notice
 * @property {"message" | "reminder" | "display" | "photo"} kind
 * @property {string} id
 * @property {string} text
 */

export const state = {
  /** @type {Link} */
  link: "connecting",
  /** Why the daemon has refused this device, in its own words. */
  refusal: "",
  /** Why the daemon admits no device just now. We keep our token, and try again. */
  outage: "",
  /** The sessions were hidden, as the daemon has not been heard for long. */
  isContactLost: false,
  device: "",
  /** The name that this device had until it was revoked. */
  formerName: "",
  version: "",
  /** @type {("listen" | "speak")[]} */
  voice: [],
  paused: false,
  /** What keeps the daemon from doing its job, each with its fix. @type {string[]} */
  problems: [],
  /** Some push target works, on whichever device. */
  canAlert: false,
  /** This device's own subscription works. */
  alertsHere: false,
  alertsByNtfy: false,
  /** This device's subscription. @type {{subscribed: boolean, selfSigned: boolean, problem: string} | undefined} */
  push: undefined,
  /** The sessions, and each prompt that the daemon has announced, have arrived. */
  isCaughtUp: false,
  /** @type {Map<string, Session>} */
  sessions: new Map(),
  /** Sessions that have left the list and may come back, without their stories. @type {Map<string, Session>} */
  absent: new Map(),
  /** Sessions that have ended, latest first. @type {Map<string, Session>} */
  recent: new Map(),
  /** Oldest first. @type {Map<string, Prompt>} */
  prompts: new Map(),
  /** @type {Notice[]} */
  notices: [],
};

/** Ended prompts too. @param {string | null} session Null for all sessions. */
export function promptsOf(session) {
  return [...state.prompts.values()].filter(({ request }) => !session || request.session === session);
}

export function openPrompts() {
  return [...state.prompts.values()].filter((prompt) => !prompt.ending);
}

/** @param {Link} link */
export function setLink(link) {
  state.link = link;
  client.redraw();
}

export function isLockedOut() {
  return ["unpaired", "revoked", "refused"].includes(state.link);
}

/** @param {Prompt} prompt */
export function canAnswer(prompt) {
  return state.link === "live" && !prompt.sent && !prompt.ending;
}

/** One that runs, or has ended and can still be read. @param {string | null | undefined} id */
export function readableSession(id) {
  return state.sessions.get(id ?? "") ?? state.recent.get(id ?? "");
}
