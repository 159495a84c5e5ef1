// What this browser keeps: the token, settings and half-typed text.

// Keys hold the path, as a reverse proxy may serve several daemons under one origin.
export const SCOPE = `clv:${new URL(".", location.href).pathname}:`;
const DRAFT_LIFE_MS = 24 * 3600_000;

/** @param {string} name @returns {any} */
export function load(name) {
  try {
    return JSON.parse(localStorage.getItem(SCOPE + name) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} name @param {unknown} value `null` removes it. */
export function save(name, value) {
  try {
    if (value === null) localStorage.removeItem(SCOPE + name);
    else localStorage.setItem(SCOPE + name, JSON.stringify(value));
  } catch {
    // Storage is blocked or full. The app still works for as long as the page is open.
  }
}

/** @type {{sound: boolean, vibration: boolean, awake: boolean, aloud: boolean, hud: boolean, theme: string}} */
export const settings = {
  sound: true,
  vibration: true,
  awake: false,
  aloud: false,
  hud: false,
  theme: "system",
  ...load("settings"),
};

/** @param {Partial<typeof settings>} changes */
export function changeSettings(changes) {
  save("settings", Object.assign(settings, changes));
}

/** The drafts that have not expired. @returns {Record<string, {text: string, at: number}>} */
function drafts() {
  return Object.fromEntries(
    Object.entries(load("drafts") ?? {}).filter(([, { at }]) => Date.now() - at < DRAFT_LIFE_MS),
  );
}

/** Deletes expired drafts, which would otherwise stay in storage for good. */
export function dropOldDrafts() {
  const recent = drafts();
  save("drafts", Object.keys(recent).length > 0 ? recent : null);
}

/** @param {string} key */
export function draft(key) {
  return drafts()[key]?.text ?? "";
}

/** @param {string} key @param {string} text */
export function saveDraft(key, text) {
  save("drafts", { ...drafts(), [key]: text ? { text, at: Date.now() } : undefined });
}

/** @param {string} prefix */
export function dropDrafts(prefix) {
  save("drafts", Object.fromEntries(Object.entries(drafts()).filter(([key]) => !key.startsWith(prefix))));
}

/**
 * Makes a field outlive the page, which a phone may discard whenever it is out of sight.
 * @template {HTMLInputElement | HTMLTextAreaElement} Field
 * @param {string} key
 * @param {Field} field
 */
export function drafted(key, field) {
  field.value = draft(key);
  field.addEventListener("input", () => saveDraft(key, field.value));
  return field;
}
