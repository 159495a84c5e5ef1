// The calls to `clv dashboard`, and the shapes of their results.

/**
 * @typedef {{ id: string, description: string }} App
 * @typedef {{ name: string, app: string, host: string, connected: boolean, locked_out: boolean,
 *   last_seen: string | null }} Device
 * @typedef {{ id: string, title: string, folder: string | null, state: string }} Session
 * @typedef {{ id: string, session: string, tool: string, summary: string, waited_seconds: number }} Prompt
 * @typedef {{ daemon: { host: string, port: number | null } | null, pause: object | null, devices: Device[],
 *   locked_out: boolean, sessions: Session[], prompts: Prompt[], problems: string[] }} Status
 * @typedef {{ time: string, project: string, tool: string, summary: string, outcome: string, answer: string,
 *   waited_ms: number }} Answered
 * @typedef {{ check: string, level: "ok" | "note" | "warning" | "failure", text: string, fix: string | null }} Finding
 * @typedef {{ name: string, app: string, host: string | null, replace: boolean }} PairRequest
 * @typedef {{ name: string, url: string, token: string, fingerprint?: string, scan: string | null, notes: string,
 *   paste?: { place: string, text: string }, cautions: string[], warnings: string[] }} Pairing
 * @typedef {{ apps: App[], status: Status, history: Answered[], doctor: Finding[], pair: Pairing,
 *   revoke: { name: string, notes: string[] } }} Results
 */

/** Trades the link's secret for a session. `sessionStorage`, unlike a cookie, belongs to this port and this tab alone. */
export async function logIn() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (secret === null) return;
  history.replaceState(null, "", "/");
  try {
    sessionStorage.setItem("session", await post("/session", secret));
  } catch (error) {
    // The tab that used the link may open it again.
    if (!sessionStorage.getItem("session")) throw error;
  }
}

/**
 * @template {keyof Results} Name
 * @param {Name} name
 * @param {object} [details]
 * @returns {Promise<Results[Name]>}
 */
export function call(name, details) {
  return post("/call", sessionStorage.getItem("session") ?? "", { call: name, ...details });
}

/**
 * @param {string} path
 * @param {string} token
 * @param {object} [body]
 */
async function post(path, token, body) {
  const response = await fetch(path, {
    method: "POST",
    headers: { authorization: `Bearer ${encodeURIComponent(token)}` },
    body: JSON.stringify(body),
    // Under the page's no-referrer policy, some browsers would send a null Origin.
    referrerPolicy: "same-origin",
  }).catch(() => {
    throw new Error("the dashboard has stopped");
  });
  const result = await response.json();
  if (response.ok) return result;
  throw new Error(result.error);
}
