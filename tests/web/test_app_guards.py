"""Only a deliberate tap, on what has been shown, allows anything."""

import pytest
from app_driver import ALLOW, LONG_COMMAND, button, card, read_all, wait_until_connected
from app_scenes import STORAGE
from harness.waiting import wait_for
from playwright.sync_api import expect

# In the page, as a tap sent from here could come any time later on a busy machine.
CLICK_ALLOW_ON_SIGHT = """() => new MutationObserver((_, observer) => {
    const allow = document.querySelector("article .primary");
    if (allow) { allow.click(); observer.disconnect(); window.hasClicked = true; }
}).observe(document.body, { childList: true, subtree: true })"""


def top_of(locator):
    return locator.bounding_box()["y"]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_nothing_allows_a_long_command_of_which_only_the_start_shows(phone, session):
    rules = [{"toolName": "Bash", "ruleContent": f"tool{number} *"} for number in range(20)]
    always = {"type": "addRules", "rules": rules, "behavior": "allow", "destination": "localSettings"}
    asked = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": LONG_COMMAND}}
    hook = session.ask(asked | {"permission_suggestions": [always]})
    long = card(phone)
    for name in ("Allow", "Always…"):
        expect(button(long, name)).to_have_count(0)
    long.focus()
    for key in (ALLOW, "Escape", "w", ALLOW):
        phone.keyboard.press(key)

    read_all(long)
    button(long, "Always…").tap()
    assert top_of(button(long, "Always allow")) > top_of(long.get_by_text("tool19")) > top_of(long.locator(".command"))
    phone.go_back()
    expect(button(long, "Read all")).to_be_visible()
    expect(button(long, "Always allow")).to_have_count(0)
    assert hook.is_waiting()

    read_all(long)
    button(long, "Always…").tap()
    button(long, "Always allow").tap()
    assert hook.decision()["updatedPermissions"] == [always]


def test_what_is_too_long_to_show_can_only_be_denied(phone, session):
    hook = session.ask_to_run("echo x; " * 40_000)
    expect(card(phone)).to_contain_text("Too long to show")
    expect(button(phone, "Allow")).to_have_count(0)
    button(phone, "Deny").tap()
    assert hook.behavior() == "deny"


def test_a_card_that_has_just_appeared_takes_no_tap(phone, session):
    wait_until_connected(phone)
    phone.evaluate(CLICK_ALLOW_ON_SIGHT)
    hook = session.ask_to_run("rm -r build")
    button(card(phone), "Deny").tap()
    assert phone.evaluate("hasClicked")
    assert hook.behavior() == "deny"


def test_a_card_that_moves_under_a_finger_does_not_take_that_tap(phone, machine):
    first = machine.stand_in("one").ask_to_run("ls")
    card(phone, "ls")
    second = machine.stand_in("two").ask_to_run("rm -r build")
    allow = button(card(phone, "rm -r"), "Allow")
    place = centre(button(card(phone, "ls"), "Allow"))

    phone.mouse.move(*centre(allow))
    phone.mouse.down()
    first.close()
    expect(phone.get_by_role("article")).to_have_count(1)
    expect(allow).to_be_enabled()
    assert centre(allow) == pytest.approx(place, abs=1)
    phone.mouse.move(*place)
    phone.mouse.up()

    button(phone, "Deny").tap()
    assert second.behavior() == "deny"


def test_a_burst_of_taps_does_not_outlast_the_wait(phone, session):
    wait_until_connected(phone)
    phone.clock.install()
    phone.clock.pause_at(phone.evaluate("Date.now()") / 1000 + 5)
    hook = session.ask_to_run("rm -r build")
    wait_for(lambda: phone.clock.run_for(20) or button(phone, "Allow").count(), "the card")
    for _ in range(10):
        phone.clock.run_for(200)
        phone.touchscreen.tap(*centre(button(phone, "Allow")))
    phone.clock.resume()
    button(phone, "Deny").tap()
    assert hook.behavior() == "deny"


def test_a_finger_that_came_down_on_a_button_that_was_off_does_not_press_it(phone, session):
    hook = session.ask_for("AskUserQuestion", questions=[STORAGE])
    asked = card(phone)
    phone.mouse.move(*centre(button(asked, "Answer")))
    phone.mouse.down()
    asked.get_by_label("SQLite").evaluate("it => it.click()")
    expect(button(asked, "Answer")).to_be_enabled()
    phone.mouse.up()
    button(asked, "Decline").tap()
    assert hook.behavior() == "deny"
