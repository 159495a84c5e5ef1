"""Stopping and instructing from a phone."""

import io
import re
from pathlib import Path

import pytest
from app_driver import button, card, glasses_sized, hud_choose, open_session
from harness.calls import LongCommand
from harness.model import bash
from harness.stand_in import recorded
from PIL import Image
from playwright.sync_api import expect


@pytest.mark.parametrize("mode", ["auto", "bypassPermissions"])
def test_a_runaway_turn_with_a_background_agent_is_stopped(mode, machine, home, model, phone, axe):
    home.env["IS_SANDBOX"] = "1"  # or root may not bypass permissions
    home.configure(permissions={"defaultMode": mode}, skipDangerousModePermissionPrompt=True)
    (aside := home.project / "aside").mkdir()
    terminal, own, agents = machine.terminal(), LongCommand(home.project), LongCommand(aside)
    agents.call["input"]["command"] = f"cd aside; {agents.call['input']['command']}"
    agent = model.subagent([agents.call], [bash("touch by-agent")])
    terminal.ask([agent], [own.call], [bash("touch by-main")])
    for command in (own, agents):
        command.wait_until_running()

    button(phone.get_by_role("navigation"), "Stop").tap()
    story = open_session(phone, "Stopping")
    expect(story.get_by_text("Still running")).to_have_count(2)
    axe(phone)
    own.finish()
    expect(story.get_by_text("Still running")).to_have_count(1)
    for label in ("End it", "Yes, end it"):
        button(story, label).tap()
    expect(story).to_contain_text("Stopped. Send a message to go on.")
    expect(button(phone, "Stop")).to_have_count(0)

    terminal.wait_until_idle()
    assert list(home.project.glob("**/by-*")) == []
    # The script's next step is what the stop kept from running.
    terminal.enter("Carry on")
    expect(story.get_by_text("Stopped. Send")).to_have_count(0)
    expect(story.locator("[data-outcome=done]").filter(has_text="touch by-main")).to_be_visible()
    assert [path.name for path in home.project.glob("**/by-*")] == ["by-main"]


def test_commit_it_reaches_the_model_as_the_users_words(machine, model, phone):
    terminal = machine.terminal(typable=True)
    terminal.ask([(running := LongCommand(machine.home.project)).call])
    button(card(phone), "Allow").tap()
    running.wait_until_running()
    story = open_session(phone, "Working")
    expect(phone.get_by_text("Goes in as your own words, once the session is idle.")).to_be_visible()
    field = phone.get_by_label("Follow-up")
    field.fill("commit")
    button(phone, "Send").tap()
    button(story, "Cancel").tap()
    expect(field).to_have_value("commit")
    field.fill("commit it")
    button(phone, "Send").tap()
    expect(button(story, "Cancel")).to_be_visible()

    running.finish()
    model.wait_to_hear("commit it")
    assert model.times_heard("Another Claude session") == 0
    expect(story.locator(".entry.user").last).to_have_text("You: commit it")
    button(phone, "/compact").tap()
    expect(field).to_have_value("/compact")


def test_the_hud_stops_a_turn(new_phone, pair, session):
    hud = new_phone(link=pair() + "&hud", **glasses_sized())
    session.event("UserPromptSubmit", prompt="Go")
    for label in ("shop", "Stop"):
        hud_choose(hud, label)
    expect(hud.locator("header")).to_contain_text("Stopping")


def test_ask_me_is_offered_on_a_refusal(phone, session, inbox):
    story = open_session(phone, "shop")
    call = {"tool_input": {"command": "git push --force"}, "tool_use_id": "refused"}
    for event in ("PreToolUse.Bash", "PermissionDenied.Bash"):
        session.tell(recorded(event) | call)
    button(story, "Ask me").tap()
    with inbox.accept()[0] as connection:
        assert "git push --force" in connection.makefile().read()
    session.ask_to_run("git push --force")
    card(phone, "git push --force")


def test_a_picture_goes_with_a_follow_up(phone, session, inbox):
    open_session(phone, "shop")
    picture = io.BytesIO()
    Image.new("RGB", (40, 30), "red").save(picture, "PNG")
    with phone.expect_file_chooser() as chooser:
        button(phone, "Attach a picture").tap()
    chooser.value.set_files({"name": "error.png", "mimeType": "image/png", "buffer": picture.getvalue()})
    expect(phone.get_by_text("Attached: error.png")).to_be_visible()
    phone.get_by_label("Follow-up").fill("Fix this")
    button(phone, "Send").tap()
    with inbox.accept()[0] as connection:
        path = re.search(r"Fix this.*\\n(/\S+\.jpeg)", connection.makefile().read())[1]
    assert Image.open(Path(path)).size == (40, 30)
    expect(phone.get_by_text("Attached")).to_be_hidden()
