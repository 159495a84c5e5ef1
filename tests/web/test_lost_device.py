"""What the web app and the G2 app keep when they are revoked, locked out, or long out of touch."""

import json

import app_scenes as scenes
import pytest
from app_driver import CUT_OFF, button, card, glasses_sized, open_session, wait_until_connected, wait_until_loaded
from g2_driver import G2
from harness.waiting import wait_for
from playwright.sync_api import expect
from test_alerts import page, pocket, service  # noqa: F401
from test_app_connection import UNLOCK, Network, network  # noqa: F401

# ruff: noqa: F811

MINUTE = 60_000
SECRETS = ["Cart", "Said in confidence", "cat secrets", "half a reason", "half a follow-up"]
# Outside the root is only what a screen reader is told, which goes after five seconds.
ALL_TEXT = """[document.title, document.querySelector(".root").textContent,
    ...[...document.querySelectorAll("textarea, input")].map((it) => it.value)]"""
ON_SCREEN = """[document.title, document.querySelector(".root").innerText,
    ...[...document.querySelectorAll("textarea")].filter((it) => it.checkVisibility()).map((it) => it.value)]"""


def held(page, where=ALL_TEXT):
    text = " ".join(page.evaluate(where))
    return [secret for secret in SECRETS if secret in text]


def sleep(page, ms):
    """The time passes, and no timer runs."""
    page.evaluate("(ms) => { const now = Date.now; Date.now = () => now() + ms; }", ms)


def is_listening(clv):
    return clv.report("status")["daemon"]["listening"] != []


def damage_list(clv):
    """Returns the function that mends it."""
    file = clv.home.path / ".local/share/clairvoyant/devices.json"
    whole = file.read_text()
    file.write_text(whole[:-5])
    return lambda: file.write_text(whole)


@pytest.fixture
def shop(machine):
    return scenes.begin(machine, "shop", "Cart", "Fix it")


@pytest.fixture
def busy_phone(new_phone, network, shop):
    """With a session open, a prompt, and two drafts."""
    phone = new_phone(link=network.link)
    wait_until_connected(phone)
    shop.say("Said in confidence")
    phone.hook = shop.ask_to_run("cat secrets")
    expect(open_session(phone, "Cart")).to_contain_text("Said in confidence")
    button(card(phone), "Deny with reason").tap()
    phone.get_by_label("What should Claude do instead?").fill("half a reason")
    phone.get_by_label("Follow-up").fill("half a follow-up")
    assert held(phone) == SECRETS
    return phone


@pytest.mark.parametrize("was_discarded", [False, True])
def test_the_only_phone_is_revoked_offline_and_wipes_itself_when_it_returns(clv, busy_phone, network, was_discarded):
    phone, address = busy_phone, busy_phone.url
    network.fail()
    phone.evaluate(UNLOCK)
    expect(phone.get_by_text("Cannot reach your computer")).to_be_visible()
    if was_discarded:
        phone.goto("about:blank")
        network.end_dead_connections()
    clv.run("revoke", "phone")
    assert is_listening(clv)

    network.restore()
    if was_discarded:
        phone.goto(address)
    expect(phone.get_by_role("heading", name="This device was revoked")).to_be_visible()
    assert held(phone) == []
    assert phone.evaluate("localStorage.length") == 0
    wait_for(lambda: not is_listening(clv), "the port to close")


@pytest.mark.parametrize("wakes_with", [UNLOCK, "0"], ids=["an event", "no event"])
def test_a_phone_that_wakes_out_of_touch_hides_all_and_loses_nothing(busy_phone, network, wakes_with):
    phone = busy_phone
    network.fail()
    sleep(phone, 9 * MINUTE)
    phone.evaluate(UNLOCK)
    expect(phone.get_by_text("Is it awake")).to_be_visible()
    assert held(phone) == SECRETS

    sleep(phone, 2 * MINUTE)
    # In the same turn as the event, so before the page could be painted.
    at_once = held(phone, f"({wakes_with}, {ALL_TEXT})")
    assert at_once == [] or wakes_with != UNLOCK
    expect(phone.get_by_text("Your sessions are hidden")).to_be_visible()
    assert held(phone) == []

    network.restore()
    expect(phone.get_by_label("Follow-up")).to_have_value("half a follow-up")
    expect(phone.get_by_label("What should Claude do instead?")).to_have_value("half a reason")
    assert held(phone) == SECRETS


def test_setting_the_clock_back_does_not_keep_it_on_screen(busy_phone, network):
    network.fail()
    sleep(busy_phone, -11 * MINUTE)
    expect(busy_phone.get_by_text("Your sessions are hidden")).to_be_visible()


def test_kept_words_and_a_session_that_was_left_are_hidden_too(busy_phone, network):
    phone = busy_phone
    phone.hook.close()
    expect(phone.get_by_label("Your words")).to_have_value("half a reason")
    phone.get_by_role("button", name="Back").tap()
    network.fail()
    sleep(phone, 11 * MINUTE)
    expect(phone.get_by_text("Your sessions are hidden")).to_be_visible()
    assert (held(phone, ON_SCREEN), held(phone)) == ([], ["half a reason"])


def test_the_hud_hides_its_session_and_its_prompt(new_phone, network, shop):
    hud = new_phone(link=f"{network.link}&hud", **glasses_sized())
    shop.say("Said in confidence")
    expect(hud.locator(".choice").filter(has_text="Cart")).to_be_visible()
    hud.locator(".choice").filter(has_text="Cart").click()
    expect(hud.get_by_text("Said in confidence")).to_be_visible()
    shop.ask_to_run("cat secrets")
    expect(hud.get_by_text("cat secrets")).to_be_visible()
    network.fail()
    sleep(hud, 11 * MINUTE)
    wait_for(lambda: held(hud) == [], "the HUD to clear")


def test_a_tab_that_is_not_the_live_one_is_wiped_too(clv, busy_phone):
    live = busy_phone.context.new_page()
    live.goto(busy_phone.url)
    wait_until_loaded(live)
    expect(busy_phone.get_by_text("live in another tab")).to_be_visible()
    clv.run("revoke", "phone")
    expect(busy_phone.get_by_role("heading", name="Pair this device")).to_be_visible()
    assert held(busy_phone) == []
    assert live.evaluate("localStorage.length") == 0


def test_a_lock_out_is_explained_and_unpairs_nothing(clv, busy_phone, shop, console):
    console.allow("status of 503")
    mend = damage_list(clv)
    expect(busy_phone.get_by_text("cannot read its list of devices")).to_be_visible()
    assert held(busy_phone, ON_SCREEN) == []
    assert busy_phone.hook.behavior() == "pass"

    mend()
    expect(busy_phone.get_by_label("Follow-up")).to_have_value("half a follow-up")
    hook = shop.ask_to_run("ls")
    button(card(busy_phone, "ls"), "Allow").tap()
    assert hook.behavior() == "allow"


def test_a_revoked_page_closes_its_notifications_and_drops_its_subscription(clv, pocket, session, console):
    console.allow(CUT_OFF)
    session.ask_to_run("cat secrets")
    pocket.receive(1)
    clv.run("revoke", "phone")
    wait_for(lambda: pocket.shown() == [], "the notification to close")
    wait_for(lambda: pocket.page.evaluate("caches.keys()") == [], "the copy of the token to go")
    wait_for(lambda: pocket.page.evaluate("localStorage.length") == 0, "the subscription to go")


def test_a_button_on_a_revoked_phone_takes_the_command_off_its_lock_screen(clv, pocket, session):
    session.ask_to_run("cat secrets")
    pocket.receive(1)
    pocket.page.goto("about:blank")
    clv.run("revoke", "phone")
    pocket.tap("allow")
    wait_for(lambda: pocket.shown() == [["Not answered. This device was revoked.", ""]], "the news")
    assert pocket.page.context.service_workers[0].evaluate("caches.keys()") == []


@pytest.fixture
def far_g2(machine, clv, new_page, console, session):
    """With a stored link, a prompt on its lens, and the network that it is on."""
    console.allow(CUT_OFF + "|WebSocket")
    network = machine.adopt(Network(clv.pair("specs", "--app", "g2")))
    g2 = G2(new_page(), network.link.split("#")[0])
    g2.page.get_by_label("Pairing link").fill(network.link)
    g2.page.get_by_role("button", name="Pair").click()
    session.ask_to_run("cat secrets")
    g2.sees("cat secrets")
    return g2, network


def test_the_g2_hides_its_lens_out_of_touch_and_drops_its_link_when_it_returns_revoked(clv, far_g2):
    g2, network = far_g2
    network.fail()
    clv.run("revoke", "specs")
    g2.sleep(9 * MINUTE)
    g2.pass_time(2000)
    assert "cat secrets" in g2.text()
    g2.sleep(2 * MINUTE)
    g2.pass_time(2000)
    wait_for(lambda: "secrets" not in g2.text() and "shop" not in g2.text(), "the lens to clear")
    assert is_listening(clv)

    network.restore()
    g2.sees("revoked", ms_per_look=500)
    assert "token" not in json.dumps(g2.page.evaluate("({ ...localStorage })"))
    wait_for(lambda: not is_listening(clv), "the port to close")


def test_the_g2_keeps_its_link_through_a_lock_out(clv, far_g2, session):
    g2, _ = far_g2
    mend = damage_list(clv)
    assert "secrets" not in g2.sees("Locked out", ms_per_look=100)["body"]
    mend()
    wait_for(lambda: g2.pass_time(500) or clv.report("devices")[0]["connected"], "the glasses to return")
    session.ask_to_run("make again")
    g2.sees("make again", ms_per_look=100)
