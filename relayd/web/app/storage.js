// What this browser keeps, and its tabs share: the token, settings and half-typed text.

// Keys hold the path, as a reverse proxy may serve several daemons under one origin.
export const SCOPE = `clv:${new URL(".", location.href).pathname}:`;
export const DRAFT_LIFE_MS = 24 * 3600_000;

/** The text boxes that show a draft, by its key. @type {Map<string, HTMLInputElement | HTMLTextAreaElement>} */
const draftedFields = new Map();
/** What `sharedRecord` has read, by name. @type {Map<string, object>} */
const sharedRecords = new Map();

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
  save("settings", Object.assign(settings, load("settings"), changes));
}

/** Cheap enough for each redraw, and kept in memory if storage is blocked. @param {string} name @returns {any} */
export function sharedRecord(name) {
  if (!sharedRecords.has(name)) sharedRecords.set(name, load(name) ?? {});
  return sharedRecords.get(name);
}

/** @param {string} name @param {object} record */
export function saveSharedRecord(name, record) {
  sharedRecords.set(name, record);
  save(name, Object.keys(record).length > 0 ? record : null);
}

/** Takes over what another tab stores, which this one would otherwise overwrite. @param {() => void} onChange */
export function followStorage(onChange) {
  addEventListener("storage", ({ key }) => {
    if (key === `${SCOPE}settings`) Object.assign(settings, load("settings"));
    if (key === `${SCOPE}drafts`) {
      const stored = drafts();
      for (const [name, field] of draftedFields) showDraft(field, stored[name]?.text ?? "");
    }
    sharedRecords.clear();
    onChange();
  });
}

/** Deletes all that belongs to a pairing. The settings stay. */
export function dropPairedData() {
  for (const name of ["token", "drafts", "declined", "sent", "read", "started"]) save(name, null);
  sharedRecords.clear();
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

/** As `saveDraft`, and its text box shows it. @param {string} key @param {string} text */
export function replaceDraft(key, text) {
  saveDraft(key, text);
  const field = draftedFields.get(key);
  if (field) showDraft(field, text);
}

/** @param {string} key @param {string} text */
export function addToDraft(key, text) {
  replaceDraft(key, [draft(key).trimEnd(), text].filter(Boolean).join("\n\n"));
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field @param {string} text */
function showDraft(field, text) {
  // Setting the same value again would move the cursor.
  if (field.value !== text) field.value = text;
}

/** @param {string} prefix */
export function dropDrafts(prefix) {
  save("drafts", Object.fromEntries(Object.entries(drafts()).filter(([key]) => !key.startsWith(prefix))));
  for (const key of draftedFields.keys()) if (key.startsWith(prefix)) draftedFields.delete(key);
}

/**
 * Makes a field outlive the page, which a phone may discard whenever it is out of sight.
 * @template {HTMLInputElement | HTMLTextAreaElement} Field
 * @param {string} key
 * @param {Field} field
 */
export function drafted(key, field) {
  field.value = draft(key);
  draftedFields.set(key, field);
  field.addEventListener("input", () => saveDraft(key, field.value));
  return field;
}
