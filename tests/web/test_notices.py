"""Messages, reminders, buzzes and photos in the web app."""

import base64
import json
import subprocess
from contextlib import contextmanager

from harness.waiting import wait_for
from playwright.sync_api import expect


@contextmanager
def calling(clv, name, **arguments):
    """Calls a tool of `clv mcp`. The dictionary is its result, once the block has ended."""
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    pipe, result = subprocess.PIPE, {}
    server = subprocess.Popen([clv.executable, "mcp"], env=clv.home.env, stdin=pipe, stdout=pipe, bufsize=0)
    try:
        server.stdin.write(json.dumps(request).encode() + b"\n")
        yield result
        result |= json.loads(server.communicate(timeout=60)[0])["result"]
    finally:
        server.kill()


def tap(page, name):
    """What has just appeared takes no tap."""
    button = page.get_by_role("button", name=name)
    expect(button).to_be_visible()
    page.wait_for_timeout(600)
    button.tap()


def test_a_message_is_text_and_waits_until_it_is_dismissed(clv, phone, axe):
    clv.run("notify", "--in", "0s", "<b>Tea</b> is ready")
    tray = phone.get_by_label("Messages")
    expect(tray).to_contain_text("<b>Tea</b> is ready")
    axe(phone)
    phone.reload()
    expect(tray).to_contain_text("Reminder")
    tap(phone, "Dismiss")
    expect(tray).to_be_hidden()
    wait_for(lambda: clv.report("notify", "--list") == [], "the acknowledgement")


def test_the_agent_shows_text_and_buzzes(clv, phone):
    expect(phone.get_by_text("No sessions yet").first).to_be_visible()
    phone.evaluate("() => { navigator.vibrate = (pattern) => (window.buzzed = String(pattern)) }")
    with calling(clv, "buzz", pattern="long"):
        wait_for(lambda: phone.evaluate("window.buzzed") == "600", "the buzz")
    with calling(clv, "show_text", text="Turn left", seconds=3):
        expect(phone.get_by_label("Messages")).to_contain_text("Claude says: Turn left")
    expect(phone.get_by_label("Messages")).to_be_hidden()


def test_a_photo_is_taken_only_on_a_tap(clv, phone):
    expect(phone.get_by_text("No sessions yet").first).to_be_visible()
    with calling(clv, "capture_photo") as declined:
        tap(phone, "Not now")
    assert declined["isError"]
    assert "declined" in declined["content"][0]["text"]

    with calling(clv, "capture_photo") as taken:
        with phone.expect_file_chooser() as camera:
            tap(phone, "Take photo")
        camera.value.set_files({"name": "photo.png", "mimeType": "image/png", "buffer": phone.screenshot()})
        expect(phone.get_by_label("Messages")).to_be_hidden()
    assert base64.b64decode(taken["content"][0]["data"]).startswith(b"\xff\xd8\xff")


def test_the_hud_shows_a_message_but_never_over_a_prompt(clv, pair, new_phone, session):
    hud = new_phone(link=pair() + "&hud")
    session.ask_to_run("git push")
    expect(hud.get_by_text("git push").first).to_be_visible()
    clv.run("notify", "Tea is ready")
    expect(hud.get_by_text("Message: Tea is ready")).to_be_attached()
    expect(hud.get_by_role("main")).not_to_contain_text("Tea is ready")
    hud.keyboard.press("Escape")
    expect(hud.get_by_role("main")).to_contain_text("Tea is ready")
    hud.keyboard.press("Escape")
    wait_for(lambda: clv.report("notify", "--list") == [], "the acknowledgement")
