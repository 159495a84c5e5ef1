// A button that copies text, and shows that it has.

import { announce } from "../device/attention.js";
import { button } from "../dom.js";
import { icon } from "../icons.js";

const CONFIRMATION_MS = 1500;

/** @param {string} label @param {string | (() => string)} text */
export function copyButton(label, text) {
  const copy = async () => {
    const isCopied = await navigator.clipboard.writeText(typeof text === "string" ? text : text()).then(
      () => true,
      () => false,
    );
    announce(isCopied ? "Copied" : "The browser did not let it be copied");
    element.replaceChildren(icon(isCopied ? "check" : "warning"));
    setTimeout(() => element.replaceChildren(icon("copy")), CONFIRMATION_MS);
  };
  const element = button({ class: "copy", "aria-label": label, title: label }, copy, icon("copy"));
  return element;
}
