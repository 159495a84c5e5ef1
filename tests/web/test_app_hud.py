"""HUD mode, by arrows, Enter and Escape alone."""

import app_scenes as scenes
import pytest
from app_driver import LONG_COMMAND, glasses_sized, hud_choose, hud_select
from harness.waiting import wait_for
from playwright.sync_api import expect


@pytest.fixture
def new_hud(new_phone, pair):
    return lambda *size: new_phone(link=f"{pair()}&hud", **glasses_sized(*size))


def wait_for_screen(hud, title):
    expect(hud.get_by_role("heading", level=1)).to_have_text(title)


@pytest.mark.parametrize("size", [(480, 640), (600, 600)], ids=str)
def test_a_long_command_is_allowed_only_after_its_last_page(size, new_hud, session, axe):
    hud = new_hud(*size)
    hook = session.ask_to_run(LONG_COMMAND)
    expect(hud.get_by_role("button", name="Deny")).to_be_enabled()
    hud.keyboard.press("Enter")
    for _ in ("More…", "Deny"):
        hud.keyboard.press("ArrowUp")
    expect(hud.get_by_role("button", name="Deny")).to_be_focused()
    expect(hud.get_by_role("button", name="Allow")).to_be_disabled()
    axe(hud)
    # From there the arrow leads past Allow to the first page.
    hud.keyboard.press("ArrowUp")
    hud.keyboard.press("Enter")
    assert hud.locator(".hud-page").evaluate("it => it.scrollTop") == 0

    hud.keyboard.press("ArrowRight")
    place = hud.locator("footer").inner_text()
    assert "Read on" in place
    hud.keyboard.press("Escape")
    hud.get_by_role("button", name="echo step 0 echo step 1").click()
    expect(hud.get_by_role("button", name="Deny")).to_be_enabled()
    assert hud.locator("footer").inner_text() == place
    assert hook.is_waiting()
    expect(hud_select(hud, "Allow")).to_be_in_viewport(ratio=0.99)
    assert hud.locator(".hud-page").evaluate("it => it.scrollWidth <= it.clientWidth")
    hud_choose(hud, "Allow")
    assert hook.behavior() == "allow"
    wait_for_screen(hud, "Nothing needs you")


def test_one_prompt_at_a_time(new_hud, machine):
    hud = new_hud()
    push = scenes.command(machine.stand_in("shop"))
    wait_for_screen(hud, "Run a command")
    asked = scenes.questions(machine.stand_in("wiki"))
    expect(hud.locator("footer")).to_contain_text("1 more")
    plan = scenes.plan(machine.stand_in("photos"))

    hud_choose(hud, "Always…")
    expect(hud.get_by_text("Bash(git push *)")).to_be_in_viewport()
    hud_choose(hud, "Always allow")
    assert push.decision()["updatedPermissions"]

    for label in ("Postgres", "Title", "Tags", "Done"):
        hud_choose(hud, label)
    assert list(asked.decision()["updatedInput"]["answers"].values()) == ["Postgres", "Title, Tags"]

    for label in ("Approve in a mode…", "Accept edits"):
        hud_choose(hud, label)
    assert plan.decision()["updatedPermissions"][0]["mode"] == "acceptEdits"


def test_escape_sets_a_prompt_aside_for_the_sessions(new_hud, session, axe):
    hud = new_hud()
    hook = session.ask_to_run("ls")
    wait_for_screen(hud, "Run a command")
    hud.keyboard.press("Escape")
    wait_for_screen(hud, "Needs you")
    hud.keyboard.press("ArrowUp")
    hud.keyboard.press("ArrowUp")
    hud.keyboard.press("Enter")
    session.say("Listing the files")
    expect(hud.get_by_text("Listing the files")).to_be_in_viewport()
    axe(hud)

    hud.keyboard.press("Escape")
    expect(hud.locator(".choice[aria-current]")).to_contain_text("shop")
    hud.keyboard.press("ArrowUp")
    hud.keyboard.press("Enter")
    hud_choose(hud, "Deny")
    assert hook.behavior() == "deny"

    hud.reload()
    hud_choose(hud, "Leave HUD mode")
    expect(hud.get_by_role("button", name="Settings")).to_be_visible()


class Timed:
    """A HUD with an open command, and a clock that is the test's."""

    def __init__(self, page, session):
        self.page = page
        wait_for_screen(page, "Nothing needs you")
        page.clock.install()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
        self.hook = session.ask_to_run("rm -r build")
        wait_for(lambda: page.clock.run_for(20) or page.get_by_text("rm -r build").count(), "the prompt")

    def press(self, *keys, every_ms=700):
        for key in keys:
            self.page.clock.run_for(every_ms)
            self.page.keyboard.press(key)

    def selection(self):
        """Once any press has had its effect."""
        self.page.clock.run_for(2000)
        assert self.page.locator(".verdict").text_content() == ""
        return self.page.locator(".choice[aria-current]").all_text_contents()


@pytest.fixture
def timed(new_hud, session):
    return Timed(new_hud(), session)


def test_an_enter_allows_only_with_quiet_before_and_after_it(timed):
    timed.press("ArrowDown", "Enter", every_ms=200)
    assert timed.selection() == []
    timed.press("ArrowDown")
    timed.press("Enter", every_ms=500)
    assert timed.selection() == ["Allow"]
    for burst in (["Enter"] * 2, ["Enter"] * 12):
        timed.press(*burst, every_ms=500)
        assert timed.selection() == ["Allow"]
    timed.press("Enter")
    timed.page.clock.run_for(650)
    assert timed.hook.behavior() == "allow"


def test_typing_a_held_key_and_an_old_selection_allow_nothing(timed):
    for keys in (["Space"], ["Control+Enter"], ["Shift+Enter"], ["a", "ArrowDown", "Enter"]):
        timed.press("ArrowDown", *keys)
        assert timed.selection() == [], keys

    timed.press("ArrowDown")
    timed.press("Enter", every_ms=15_100)
    assert timed.selection() == []

    timed.page.locator(".hud-page").dispatch_event("keydown", {"key": "ArrowDown", "repeat": True})
    assert timed.selection() == []
    timed.press("ArrowDown")
    timed.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    timed.press("Enter")
    assert timed.selection() == []

    timed.press("ArrowDown", "ArrowDown", "Enter", every_ms=50)
    assert timed.hook.behavior() == "deny"
