"""The G2 app in Chromium, with the real SDK. A stand-in for the Even app is behind it, and its clock is the test's."""

from base64 import b64encode
from typing import Any

from harness.waiting import wait_for
from playwright.sync_api import Page

GESTURES = {
    "tap": ("sysEvent", {"eventSource": 1}),
    "ring_tap": ("sysEvent", {"eventSource": 2}),
    "up": ("textEvent", {"containerID": 2, "eventType": 1}),
    "down": ("textEvent", {"containerID": 2, "eventType": 2}),
    "double_tap": ("sysEvent", {"eventType": 3}),
    "menu": ("sysEvent", {"eventType": 4}),
    "long_press": ("sysEvent", {"eventType": 9}),
    "unknown": ("sysEvent", {"eventType": 99}),
    "unknown_by_its_protobuf_name": ("sysEvent", {"Event_Type": 99}),
}

EVEN_APP = """
window.even = { lens: {}, isMicOpen: false, refuses: null };
const draw = (containers) => {
  const isRefused = ({ content }) => new Blob([content]).size > 999 || (even.refuses && content.includes(even.refuses));
  if (containers.some(isRefused)) return false;
  for (const { containerName, content } of containers) even.lens[containerName] = content;
  return true;
};
const methods = {
  createStartUpPageContainer: (page) => (draw(page.textObject) ? 0 : 1),
  rebuildPageContainer: (page) => draw(page.textObject),
  textContainerUpgrade: (container) => draw([container]),
  audioControl: ({ isOpen }) => ((even.isMicOpen = isOpen), true),
  getLocalStorage: ({ key }) => localStorage.getItem(key) ?? "",
  setLocalStorage: ({ key, value }) => (localStorage.setItem(key, value), true),
};
window.flutter_inappwebview = {
  async callHandler(_, message) {
    const { method, data } = JSON.parse(message);
    return methods[method](data);
  },
};
"""


class G2:
    def __init__(self, page: Page, link: str) -> None:
        self.page = page
        page.add_init_script(EVEN_APP)
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.goto(link)

    def lens(self) -> dict[str, str]:
        return self.page.evaluate("even.lens")

    def text(self) -> str:
        return "\n".join(self.lens().values())

    def sees(self, text: str, ms_per_look: int = 0) -> dict[str, str]:
        """With `ms_per_look`, the app's timers run meanwhile."""

        def look() -> bool:
            self.pass_time(ms_per_look)
            return text in self.text()

        wait_for(look, f"{text!r} on the lens")
        return self.lens()

    def pass_time(self, ms: int) -> None:
        self.page.clock.run_for(ms)

    def sleep(self, ms: int) -> None:
        """As on a locked phone, the time passes and no timer runs."""
        self.page.clock.set_system_time((self.page.evaluate("Date.now()") + ms) / 1000)

    def emit(self, kind: str, data: dict[str, Any]) -> None:
        message = {"type": "listen_even_app_data", "method": "evenHubEvent", "data": {"type": kind, "jsonData": data}}
        self.page.evaluate("it => _listenEvenAppMessage(it)", message)

    def touch(self, *gestures: str) -> None:
        """At once, with no time between them."""
        for gesture in gestures:
            self.emit(*GESTURES[gesture])

    def do(self, *gestures: str) -> None:
        """Each in its own good time."""
        for gesture in gestures:
            self.pass_time(650)
            self.touch(gesture)
            if gesture == "tap":
                self.pass_time(360)

    def read_all(self) -> str:
        """From this page to the last, with wrapped lines joined."""
        pages = [self.lens()["body"]]
        while "read on" in self.lens()["footer"]:
            self.do("down")
            pages.append(self.lens()["body"])
        return "\n".join(pages).replace("¬\n", "")

    def select(self, label: str) -> None:
        for _ in range(12):
            if f"▶ {label}" in self.text():
                return
            self.do("down")
        raise AssertionError(f"{label!r} cannot be selected: {self.text()}")

    def choose(self, *labels: str) -> None:
        for label in labels:
            self.select(label)
            self.do("tap")

    def is_recording(self) -> bool:
        return self.page.evaluate("even.isMicOpen")

    def say(self, pcm: bytes) -> None:
        wait_for(self.is_recording, "the microphone to open")
        self.emit("audioEvent", {"audioPcm": b64encode(pcm).decode()})

    def refuse_to_draw(self, text: str | None) -> None:
        self.page.evaluate("it => { even.refuses = it }", text)

    def describe(self) -> str:
        return "" if self.page.is_closed() else self.text()
