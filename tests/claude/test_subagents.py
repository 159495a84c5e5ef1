"""The terminal hides a background subagent's dialog for as long as the hook runs."""

from threading import Event

import pytest
from harness.calls import LongCommand
from harness.clv import Clv
from harness.model import bash, text, tool
from harness.rokid import NEEDS_TERMINAL, says


def delegate(terminal, clv, *calls):
    """Has a subagent make `calls` once the user is away, when no time limit would end a hold."""
    user_left = Event()
    subagent = terminal.model.subagent(user_left, *([call] for call in calls))
    terminal.ask([subagent], [text("Delegated.")])
    terminal.wait_for_text("Delegated.")
    clv.run("away")
    user_left.set()


def test_a_device_answers(home, model, clv, glasses, terminal):
    allowed, denied = bash("touch allowed"), bash("touch denied")
    delegate(terminal, clv, allowed, denied)

    glasses.wait_for_card("touch allowed")
    assert not terminal.shows_dialog()
    glasses.decide("allow")
    assert model.succeeded(allowed)
    assert says(glasses.decide("deny"), "touch denied")
    assert not model.succeeded(denied)
    assert [path.name for path in home.project.iterdir()] == ["allowed"]


def test_a_key_brings_the_dialog_back(model, clv, glasses, terminal):
    delegate(terminal, clv, call := bash("touch file"))
    glasses.wait_for_card("touch file")
    assert not terminal.shows_dialog()

    terminal.press("Right")
    terminal.wait_for_dialog()
    glasses.wait_for_card(NEEDS_TERMINAL)
    terminal.choose("Yes")
    assert model.succeeded(call)
    glasses.wait_until_clear()


@pytest.mark.parametrize("paired", [True, False], ids=["paired", "unpaired"])
def test_an_absent_device_hides_no_dialog(model, clv, terminal, paired):
    if paired:
        clv.pair("glasses")
    delegate(terminal, clv, call := bash("touch file"))
    terminal.choose("Yes")
    assert model.succeeded(call)


def test_a_foreground_skill_inside_a_background_agent_hides_no_dialog(machine, home, model, clv):
    prompt = model.subagent([call := bash("touch file")])["input"]["prompt"]
    skill = home.config / "skills/forked/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(f"---\ndescription: Forks\ncontext: fork\nbackground: false\n---\n{prompt}")
    home.configure(permissions={"defaultMode": "default", "allow": ["Skill"]})
    clv.pair("glasses")
    terminal = machine.terminal()
    delegate(terminal, clv, tool("Skill", skill="forked"))
    terminal.choose("Yes")
    assert model.succeeded(call)


@pytest.mark.parametrize("trouble", [Clv.kill, Clv.freeze])
def test_a_daemon_in_trouble_loses_its_hold(model, clv, glasses, terminal, trouble):
    delegate(terminal, clv, call := bash("touch file"))
    glasses.wait_for_card("touch file")
    assert not terminal.shows_dialog()
    trouble(clv)
    terminal.choose("Yes")  # presses no key until the dialog shows
    assert model.succeeded(call)


def test_a_foreground_subagent_is_answered_on_either_side(machine, home, model, glasses):
    home.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    terminal = machine.terminal()
    on_device, at_desk = bash("touch one"), LongCommand(home.project)
    terminal.ask([model.subagent([on_device], [at_desk.call])])

    glasses.wait_for_card("touch one")
    terminal.wait_for_dialog()
    terminal.press("Down", "Up")  # the dialog is in view, so a key must not take the prompt from the device
    glasses.decide("allow")
    assert model.succeeded(on_device)

    glasses.wait_for_card("running")
    terminal.choose("Yes")
    at_desk.wait_until_running()
    glasses.wait_until_clear()


def test_the_dialog_of_a_workflows_agent_is_shown_so_a_key_leaves_its_card(machine, model, client):
    terminal = machine.terminal("--allowedTools", "Workflow")
    agent = model.subagent([call := bash("touch file")])
    script = f"export const meta = {{name: 'w', description: 'd'}}\nawait agent('{agent['input']['prompt']}')"
    terminal.ask([tool("Workflow", script=script)])

    prompt = client.prompt()
    terminal.wait_for_dialog()
    terminal.press("Down")
    terminal.wait_for_text("❯ 2. ")
    assert client.answer(prompt, "allow")
    assert model.succeeded(call)
