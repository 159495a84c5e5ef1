"""A session's page, the alerts, and what the app costs to load."""

from urllib.parse import urljoin, urlsplit

import app_scenes as scenes
from app_driver import (
    button,
    card,
    next_frame,
    open_session,
    scroll_to_the_start,
    wait_until_connected,
    wait_until_loaded,
)
from harness.stand_in import recorded
from harness.waiting import wait_for
from playwright.sync_api import expect

WATCH_THE_HARDWARE = """
    window.used = [];
    navigator.vibrate = () => used.push("buzz");
    OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => used.push("tone");
    AudioContext = class extends AudioContext { constructor() { super(); window.hasAudio = true; } };
    navigator.wakeLock.request = async () => used.push("awake") && { release: () => used.push("asleep") };
"""


def test_a_session_shows_its_text_calls_and_to_dos(machine, phone):
    wait_until_connected(phone)
    shop = scenes.fixing_the_cart(machine)
    story = open_session(phone, "Fix cart rounding")
    expect(story.locator("strong")).to_have_text("fraction of a cent")
    expect(story.locator("[data-outcome=failed]")).to_contain_text("npm test -- cart")
    expect(story.locator("[data-outcome=running]")).to_contain_text("npm test")
    phone.get_by_text("2 of 4").tap()
    expect(phone.get_by_text("Reproduce the fault")).to_be_visible()

    for index, delta in enumerate(["| File | Tests |\n", "|---|--:|\n| cart | 12 |\n"]):
        shop.tell(recorded("MessageDisplay.partial") | {"index": index, "delta": delta})
    expect(story.get_by_role("cell")).to_have_text(["cart", "12"])
    shop.tell(recorded("StopFailure"))
    expect(story).to_contain_text("API Error: 400 mock failure")

    # This session has no inbox behind its socket's name.
    phone.get_by_label("Follow-up").fill("Try again")
    button(phone, "Send").tap()
    expect(phone.locator(".receipt")).to_have_attribute("data-status", "failed")
    expect(phone.get_by_label("Follow-up")).to_have_value("Try again")
    phone.go_back()
    expect(phone.get_by_role("heading", name="Nothing needs you")).to_be_visible()


def test_a_long_story_follows_its_end_unless_the_user_has_scrolled_up(phone, session):
    story = open_session(phone, "shop")
    lines = [f"line {number} of the listing" for number in range(1500)]
    session.say("```\n" + "\n".join(lines) + "\n```\n\nThe end")
    expect(story.get_by_text("The end")).to_be_in_viewport()

    scroll_to_the_start(story)
    assert "\n".join(story.locator("pre code").all_inner_texts()).split("\n") == lines
    next_frame(phone)
    place = story.evaluate("it => it.scrollTop")
    session.say("More news")
    expect(story.get_by_text("More news")).not_to_be_in_viewport()
    expect(story).to_contain_text("More news")
    assert story.evaluate("it => it.scrollTop") == place
    button(phone, "Latest").tap()
    expect(story.get_by_text("More news")).to_be_in_viewport()


def test_alerts_and_the_wake_lock_follow_the_settings(new_page, pair, session):
    page = new_page()
    page.add_init_script(WATCH_THE_HARDWARE)
    page.goto(pair())

    def flip(*names):
        button(page, "Settings").click()
        for name in names:
            page.get_by_role("switch", name=name).click()
        button(page, "Close").click()

    flip("Keep the screen awake")
    wait_for(lambda: page.evaluate("window.hasAudio"), "sound to be allowed")
    session.ask_to_run("ls")
    card(page)
    assert set(page.evaluate("used")) == {"awake", "buzz", "tone"}
    expect(page.locator("[aria-live]")).to_contain_text("shop needs you: Run a command")

    flip("Sound", "Vibration")
    page.reload()
    card(page)
    session.ask_to_run("pwd")
    card(page, "pwd")
    flip("Keep the screen awake")
    assert page.evaluate("used") == ["awake", "asleep"]


def test_the_first_card_needs_one_script(new_page, pair, session, console):
    console.allow("net::ERR_")
    page, scripts, held = new_page(), [], []
    page.on("request", lambda it: it.resource_type == "script" and scripts.append(urlsplit(it.url).path[1:]))
    page.route("**/deferred.js", lambda route: held.append(route))
    link = pair()
    hook = session.ask_to_run("ls")
    page.goto(link, wait_until="commit")
    button(card(page), "Allow").click()
    assert hook.behavior() == "allow"
    assert scripts == ["app/main.js", "app/deferred.js"]

    held[0].abort()
    expect(button(page, "Reload")).to_be_visible()


def test_the_lint_tools_are_not_served(phone):
    for path in ("package.json", "eslint.config.js", "tsconfig.json", "node_modules/axe-core/axe.min.js"):
        assert phone.request.get(urljoin(phone.url, path)).status == 404
    assert phone.request.get(urljoin(phone.url, "worker.js")).status == 200


def test_the_app_is_small_and_can_be_installed(phone):
    expect(phone.get_by_text("No sessions yet")).to_be_visible()
    wait_until_loaded(phone)
    sizes = dict(phone.evaluate("performance.getEntries().map((it) => [it.name, it.encodedBodySize ?? 0])"))
    assert any(name.endswith("/marked.esm.js") and size > 0 for name, size in sizes.items())
    assert sum(sizes.values()) < 100_000
    assert [name for name in sizes if "voice" in name] == []

    manifest = phone.context.new_cdp_session(phone).send("Page.getAppManifest")
    assert manifest["errors"] == []
    assert manifest["manifest"]["startUrl"] == phone.url
