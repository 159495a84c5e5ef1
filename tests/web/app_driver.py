"""What the web app's tests, screenshots and benchmark do to a page."""

import socket
from typing import Any

from harness.waiting import wait_for
from playwright.sync_api import Locator, Page, expect

LAPTOP = {"viewport": {"width": 1280, "height": 800}, "is_mobile": False, "has_touch": False}
# What Chromium logs for a request that was under way when the daemon went, or revoked the device.
CUT_OFF = "net::ERR_|status of 401"
ALLOW, DENY = "Control+Shift+Enter", "Control+Shift+Backspace"
LONG_COMMAND = "\n".join(f"echo step {number}" for number in range(60)) + "\ntouch tail"
SMALL_PHONE, USUAL_PHONE = {"width": 375, "height": 553}, {"width": 390, "height": 720}


def glasses_sized(width: int = 480, height: int = 640) -> dict[str, Any]:
    return LAPTOP | {"viewport": {"width": width, "height": height}, "device_scale_factor": 1}


def button(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name, exact=True)


def card(page: Page, words: str = "") -> Locator:
    """Once it takes taps."""
    found = page.get_by_role("article").filter(has_text=words)
    expect(button(found, "More answers")).to_be_enabled()
    return found


def wait_until_connected(page: Page) -> None:
    expect(page.locator(".link")).to_have_text("Connected")


def wait_until_loaded(page: Page) -> None:
    """With the part of the app that follows the first card."""
    expect(page.locator("dialog")).to_be_attached()


def open_session(page: Page, title: str) -> Locator:
    """Returns its transcript."""
    page.get_by_role("navigation").locator(".row", has_text=title).click()
    return page.get_by_role("group", name="Transcript")


def next_frame(page: Page) -> None:
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def read_all(shown: Locator) -> None:
    """Opens a card on the whole screen, if it is too long for the list."""
    if button(shown, "Read all").is_visible():
        button(shown, "Read all").click()
        expect(shown.page.locator(".reader")).to_be_visible()


def scroll_to_the_start(story: Locator) -> None:
    """Again and again, as more loads each time."""

    def is_at_start() -> bool:
        story.evaluate("it => it.scrollTo(0, 0)")
        next_frame(story.page)
        return story.locator(".earlier").is_hidden()

    wait_for(is_at_start, "the start of the story")
    story.evaluate("it => it.scrollTo(0, 0)")


def flick(page: Page) -> None:
    """A quick swipe of a finger, from the middle of the screen to its top."""
    devtools, size = page.context.new_cdp_session(page), page.viewport_size
    for kind, share in (("touchStart", 0.5), ("touchMove", 0.4), ("touchMove", 0.2), ("touchMove", 0.02)):
        finger = {"x": size["width"] / 2, "y": size["height"] * share}
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def send_follow_up(phone: Page, inbox: socket.socket, words: str) -> None:
    phone.get_by_label("Follow-up").fill(words)
    button(phone, "Send").tap()
    with inbox.accept()[0] as connection:
        assert words in connection.makefile().read()


def hud_select(page: Page, label: str) -> Locator:
    """Goes down to a choice by key."""
    wanted = page.locator(".choice").filter(has=page.get_by_text(label, exact=True))
    expect(wanted).to_be_attached()
    # Some choice comes on once the screen takes keys.
    expect(page.locator(".choice:not([aria-disabled])").first).to_be_attached()
    for _ in range(60):
        if wanted.get_attribute("aria-current"):
            return wanted
        page.keyboard.press("ArrowDown")
    raise AssertionError(f"the arrows never reached {label}")


def hud_choose(page: Page, label: str) -> None:
    expect(hud_select(page, label)).to_be_enabled()
    page.keyboard.press("Enter")
