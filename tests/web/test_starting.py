"""Starting a session from a phone, with the real Claude Code."""

import shlex

from app_driver import button, card
from harness import claude_code
from harness.model import bash, text
from harness.terminal import Terminal
from harness.waiting import wait_for
from playwright.sync_api import expect


def test_a_session_is_started_asks_is_answered_is_attached_and_is_ended(machine, home, model, clv, phone, axe):
    model.script([call := bash("touch file")], [text("The file is there.")])
    button(phone, "New session").tap()
    expect(phone.get_by_label("Project")).to_have_value(str(home.project))
    expect(phone.get_by_label("Permissions")).to_have_value("default")
    words = phone.get_by_role("textbox", name="What should it do?")
    words.fill("!ls")
    button(phone, "Start").tap()
    expect(phone.get_by_role("alert").filter(has_text="Begin with words")).to_be_visible()
    axe(phone)
    words.fill("Make a file")
    button(phone, "Start").tap()

    asking = card(phone, "touch file")
    expect(asking).to_be_visible()
    assert clv.report("status")["daemon"]["away"], "a terminal that nobody has open is no sign of the user"
    button(asking, "Allow").tap()
    assert model.succeeded(call)

    command = phone.locator(".steering code").inner_text()
    desk = machine.adopt(Terminal(home, model, program=shlex.split(command)))
    desk.wait_for_text("The file is there.")
    desk.enter("Thanks from the desk")
    model.wait_to_hear("Thanks from the desk")
    assert not clv.report("status")["daemon"]["away"]

    button(phone, "End session").tap()
    button(phone, "Yes, end session").tap()
    wait_for(lambda: claude_code.agents(home) == [], "its process to end")
    expect(phone.locator(".steering code")).to_have_count(0)
