// Line icons on a grid of 24.

import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18";
const SHEET = "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zM14 3v5h5";
const PATHS = {
  back: "M15 5l-7 7l7 7",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  command: "M5 7l5 5l-5 5M13 17h6",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M12 5v14M6 13l6 6l6-6",
  edit: "M4 20l1-4.5L16.5 4L20 7.5L8.5 19zM14 6.5l3.5 3.5",
  eye: "M2 12c2.5-4.5 6-7 10-7s7.5 2.5 10 7c-2.5 4.5-6 7-10 7s-7.5-2.5-10-7zM12 9a3 3 0 1 0 0 6a3 3 0 0 0 0-6",
  fetch: `${RING}M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18`,
  form: "M4 4h16v6H4zM4 14h6v6H4zM14 17h6",
  forward: "M9 5l7 7l-7 7",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  mcp: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  more: "M5 11.5v1M12 11.5v1M19 11.5v1",
  other: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9",
  picture: "M4 5h16v14H4zM4 16l5-5l4 4l3-3l4 4M15.5 8.5v.2",
  plan: "M10 6h10M10 12h10M10 18h10M4 6h1.5M4 12h1.5M4 18h1.5",
  plus: "M12 5v14M5 12h14",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 4 2c-1 .7-1.5 1-1.5 2M12 16.8v.2`,
  read: `${SHEET}M9 13h6M9 17h4`,
  ring: "M12 5a7 7 0 1 0 0 14a7 7 0 0 0 0-14",
  send: "M12 19V5M6 11l6-6l6 6",
  settings: "M4 7h9M19 7h1M4 17h1M11 17h9M16 4a3 3 0 1 0 0 6a3 3 0 0 0 0-6M8 14a3 3 0 1 0 0 6a3 3 0 0 0 0-6",
  stop: "M7 7h10v10H7z",
  warning: "M12 4l9.5 16h-19zM12 10v4M12 16.8v.2",
  write: `${SHEET}M9 14h6M12 11v6`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return lineIcon(name, PATHS[name]);
}

/** @param {string} name @param {string} path */
export function lineIcon(name, path) {
  return svg({ viewBox: "0 0 24 24", class: `icon icon-${name}`, "aria-hidden": "true" }, path);
}
