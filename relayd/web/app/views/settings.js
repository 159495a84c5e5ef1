// The settings sheet, with the list of keys.

import { buzz, chime } from "../device/attention.js";
import { install, isIosTab, putInAddress } from "../device/install.js";
import { applyWakeLock } from "../device/screen.js";
import { button, h, setText, show } from "../dom.js";
import { icon } from "../icons.js";
import { shellWord } from "../labels.js";
import { voice } from "../lazy-load.js";
import { unpair } from "../link/connection.js";
import { currentToken } from "../link/pairing.js";
import { state } from "../model/state.js";
import { redraw } from "../redraw.js";
import { changeSettings, settings } from "../storage.js";
import { alerts } from "./alerts.js";
import { KEYS } from "./keys.js";

export function settingsSheet() {
  const element = h("dialog", { class: "sheet", "aria-label": "Settings" });
  const close = () => element.close();
  const alertSettings = alerts(false);
  const iosInstall = h("div", { class: "alerts" });

  /** @param {"sound" | "vibration" | "awake" | "aloud" | "hud"} name @param {string} label @param {string} detail @param {(isOn: boolean) => unknown} after */
  const toggle = (name, label, detail, after) => {
    const input = h("input", { type: "checkbox", role: "switch", checked: settings[name] });
    input.addEventListener("change", () => {
      changeSettings({ [name]: input.checked });
      after(input.checked);
      redraw();
    });
    return setting(label, detail, input);
  };

  const theme = () => {
    const names = { system: "Automatic", light: "Light", dark: "Dark" };
    const select = h(
      "select",
      {},
      Object.entries(names).map(([value, name]) => h("option", { value, selected: value === settings.theme }, name)),
    );
    select.addEventListener("change", () => {
      changeSettings({ theme: select.value });
      redraw();
    });
    return setting("Appearance", "", select);
  };

  const forgetControls = () => {
    const warning = h(
      "p",
      { hidden: true, role: "alert" },
      "You will need a new code to pair again. Its token works until you run ",
      h("code", {}, `clv revoke ${shellWord(state.device)}`),
      ".",
    );
    const forget = button(
      { class: "secondary warn" },
      () => {
        if (warning.hidden) {
          show(warning, true);
          return setText(forget, "Yes, forget it");
        }
        close();
        unpair();
      },
      "Forget this pairing",
    );
    return [forget, warning];
  };

  const iosInstallControls = () => {
    const how = h("p", { role: "status" });
    const prepare = () => {
      putInAddress(currentToken());
      setText(how, "Now tap Share, then Add to Home Screen. Until you close this, the page's address holds its token.");
    };
    return [button({ class: "secondary" }, prepare, "Add to the Home Screen"), how];
  };

  const open = () => {
    const keys = [...KEYS, ...(voice?.keys() ?? [])].map(([key, meaning]) =>
      h(
        "div",
        { class: key.includes("+") && "chord" },
        h(
          "dt",
          {},
          key.split(" ").map((it) => h("kbd", {}, it)),
        ),
        h("dd", {}, meaning),
      ),
    );
    const body = h(
      "div",
      {},
      h(
        "header",
        {},
        h("h2", {}, "Settings"),
        button({ class: "quiet square", "aria-label": "Close" }, close, icon("close")),
      ),
      h(
        "div",
        { class: "group" },
        toggle("sound", "Sound", "", (isOn) => isOn && chime()),
        state.voice.includes("speak") &&
          toggle("aloud", "Read aloud", "New prompts and finished replies", () => voice?.stopReading()),
        "vibrate" in navigator && toggle("vibration", "Vibration", "", (isOn) => isOn && buzz()),
        "wakeLock" in navigator && toggle("awake", "Keep the screen awake", "", applyWakeLock),
      ),
      alertSettings.element,
      h(
        "div",
        { class: "group" },
        theme(),
        toggle("hud", "HUD mode", "For glasses: bright on black, by arrow keys", close),
      ),
      install && button({ class: "secondary" }, () => install?.(), "Install as an app"),
      isIosTab && iosInstall,
      h("section", { class: "keys" }, h("h3", {}, "Keys"), h("dl", {}, keys)),
      forgetControls(),
      state.device && h("p", { class: "about" }, `Paired as ${state.device} · clv ${state.version}`),
    );
    iosInstall.replaceChildren(...iosInstallControls());
    element.replaceChildren(body);
    element.showModal();
  };

  element.addEventListener("click", (event) => {
    if (event.target === element) close();
  });
  if (isIosTab) element.addEventListener("close", () => putInAddress(null));
  const update = () => {
    alertSettings.update();
    // With our own certificate, the Home Screen would bring no alerts.
    show(iosInstall, state.push?.selfSigned === false);
  };
  return { element, open, update };
}

/** @param {string} label @param {string} detail @param {HTMLElement} control */
function setting(label, detail, control) {
  return h("label", { class: "setting" }, h("span", {}, label, detail && h("small", {}, detail)), control);
}
