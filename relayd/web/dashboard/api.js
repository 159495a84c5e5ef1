// The calls to `clv dashboard`, and the shapes of their results.

/**
 * @typedef {{ id: string, description: string }} App
 * @typedef {{ id: string, name: string, app: string, host: string, connected: boolean, locked_out: boolean,
 *   last_seen: string | null }} Device
 * @typedef {{ id: string, title: string, folder: string | null, state: string }} Session
 * @typedef {{ id: string, session: string, tool: string, summary: string, waited_seconds: number }} Prompt
 * @typedef {{ daemon_state: "running" | "stopped" | "silent", hook: object, pause: object | null, devices: Device[],
 *   locked_out: boolean, awaited: { name: string }[], sessions: Session[], prompts: Prompt[], problems: string[] }} Status
 * @typedef {{ time: string, project: string, tool: string, summary: string, outcome: string, answer: string,
 *   answers?: { question: string, answer: string }[], waited_ms: number }} Answered
 * @typedef {{ check: string, level: "ok" | "note" | "warning" | "failure", text: string, fix: string | null }} Finding
 * @typedef {{ name: string | null, app: string, host: string | null, replace: boolean }} PairRequest
 * @typedef {{ id: string, name: string, url: string, token: string, fingerprint?: string, scan: string | null,
 *   notes: string, paste?: { place: string, text: string }, cautions: string[], warnings: string[] }} Pairing
 * @typedef {{ apps: App[], status: Status, history: Answered[], doctor: Finding[], pair: Pairing,
 *   revoke: { name: string, notes: string[] }, stop_waiting: object }} Results
 */

/** A report from a frozen daemon takes seconds. An action gets no limit, as its result may be a token. */
const TIME_FOR_STATUS_MS = 20_000;

/** The command has answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Kept until the command has answered to it. */
let secret = new URLSearchParams(location.hash.slice(1)).get("secret");

/** Trades the link's secret for a session. `sessionStorage`, unlike a cookie, belongs to this port and this tab alone. */
export async function logIn() {
  if (secret === null) return;
  history.replaceState(null, "", "/");
  try {
    sessionStorage.setItem("session", await post("/session", secret));
  } catch (error) {
    // The tab that used the link may open it again.
    if (!(error instanceof Refusal && sessionStorage.getItem("session"))) throw error;
  }
  secret = null;
}

/**
 * @template {keyof Results} Name
 * @param {Name} name
 * @param {object} [details]
 * @returns {Promise<Results[Name]>}
 */
export function call(name, details) {
  const signal = name === "status" ? AbortSignal.timeout(TIME_FOR_STATUS_MS) : undefined;
  return post("/call", sessionStorage.getItem("session") ?? "", { call: name, ...details }, signal);
}

/**
 * @param {string} path
 * @param {string} token
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 */
async function post(path, token, body, signal) {
  let response, result;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: { authorization: `Bearer ${encodeURIComponent(token)}` },
      body: JSON.stringify(body),
      // Under the page's no-referrer policy, some browsers would send a null Origin.
      referrerPolicy: "same-origin",
      signal,
    });
    result = await response.json();
  } catch (cause) {
    throw new Error("that request got no answer; try again", { cause });
  }
  if (response.ok) return result;
  throw new Refusal(response.status, result.error);
}
