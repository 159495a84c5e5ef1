"""A device answers while the terminal shows the same prompt."""

import pytest
from harness.calls import fetch, read_outside, write
from harness.home import read_json
from harness.model import bash
from harness.rokid import says
from harness.waiting import wait_for


def test_allow_runs_the_command_and_deny_stops_it(home, model, glasses, terminal):
    allowed, denied = bash("touch allowed"), bash("touch denied")
    terminal.ask([allowed], [denied])

    terminal.wait_for_dialog()
    assert says(glasses.decide("allow"), "touch allowed")
    assert model.succeeded(allowed)
    assert says(glasses.decide("deny"), "touch denied")
    assert not model.succeeded(denied)

    terminal.wait_until_idle()
    glasses.wait_until_clear()
    assert [path.name for path in home.project.iterdir()] == ["allowed"]
    assert not glasses.was_sent_to_the_terminal()
    assert len(glasses.sessions) == 1
    wait_for(lambda: glasses.messages("turn_done"), "the turn's end")
    assert [call["name"] for call in glasses.messages("tool_use")] == ["You", "Bash", "Bash", "Denied"]


def test_identical_commands_are_answered_one_by_one(home, model, glasses, terminal):
    calls = [bash("echo ran >> log") for _ in range(3)]
    terminal.ask(calls)
    for decision in ("allow", "deny", "allow"):
        glasses.decide(decision)
    assert [model.succeeded(call) for call in calls] == [True, False, True]
    assert (home.project / "log").read_text() == "ran\nran\n"


def test_a_long_command_runs_only_after_its_last_page(home, model, glasses, terminal):
    command = f"echo {'harmless ' * 14}; touch tail"
    call = bash(command)
    terminal.ask([call])
    first = glasses.wait_for_card("Bash 1/")
    glasses.answer(first, "allow")
    glasses.wait_for_card("Bash 2/")
    assert not (home.project / "tail").exists()
    assert says(glasses.decide("allow"), "touch tail")
    assert model.succeeded(call)
    assert (home.project / "tail").exists()


def test_reads_asked_at_once_each_get_their_own_answer(home, model, glasses, terminal):
    decisions = {"one.txt": "allow", "two.txt": "deny", "three.txt": "allow"}
    calls = {name: read_outside(home, name) for name in decisions}
    terminal.ask(list(calls.values()))

    while decisions:
        card = glasses.wait_for_card()
        [name] = filter(card.says, decisions)
        glasses.answer(card, decisions.pop(name))

    read = {name for name, call in calls.items() if f"Inside {name}" in str(model.result(call))}
    assert read == {"one.txt", "three.txt"}
    glasses.wait_until_clear()
    assert not glasses.was_sent_to_the_terminal()


def test_the_first_device_wins_and_the_other_is_told(machine, model, glasses, terminal):
    call = bash("touch once")
    terminal.ask([call])
    glasses.wait_for_card("touch once")
    latecomer = machine.glasses("spare")
    assert says(latecomer.decide("allow"), "touch once")
    glasses.wait_until_clear()
    assert model.succeeded(call)


def always_on_the_glasses(terminal, glasses, call):
    glasses.decide("allow_always")
    # A rule that did not fit follows as a card to confirm.
    wait_for(lambda: terminal.model.has_result(call) or glasses.card(), "the call to run or a card to confirm")
    if not terminal.model.has_result(call):
        glasses.decide("allow_always")


def always_in_the_terminal(terminal, _glasses, _call):
    terminal.choose("Yes, ")


def grants(machine, say_always, make_call):
    """What "always" leaves behind: the saved settings, the mode, and whether the same call asks again."""
    glasses, terminal, model = machine.glasses(), machine.terminal(), machine.model
    first, again = make_call(machine), make_call(machine)
    terminal.ask([first])
    terminal.wait_for_dialog()
    say_always(terminal, glasses, first)
    model.result(first)

    terminal.wait_until_idle()
    accepts_edits = "accept edits on" in terminal.screen()
    terminal.ask([again])
    wait_for(lambda: model.has_result(again) or terminal.shows_dialog(), "the second call to run or ask")
    return {
        "saved": read_json(machine.home.project / ".claude/settings.local.json"),
        "user": read_json(machine.home.config / "settings.json")["permissions"],
        "accepts edits": accepts_edits,
        "asks again": not model.has_result(again),
    }


@pytest.mark.parametrize(
    ("make_call", "rules", "accepts_edits", "asks_again"),
    [
        pytest.param(lambda _: bash("git init -q repository"), ["Bash(git init *)"], False, False, id="bash-rule"),
        # Claude Code also suggests accepting all edits here, which the terminal's choice does not grant.
        pytest.param(lambda _: bash("touch file"), None, False, True, id="bash-folder"),
        pytest.param(lambda machine: read_outside(machine.home, "notes"), None, False, False, id="read"),
        pytest.param(
            lambda machine: fetch(machine.model.port), ["WebFetch(domain:127.0.0.1)"], False, False, id="fetch"
        ),
        pytest.param(lambda machine: write(machine.home.project / "new"), None, True, False, id="write"),
    ],
)
def test_always_grants_what_the_terminal_would(new_machine, make_call, rules, accepts_edits, asks_again):
    expected = grants(new_machine(), always_in_the_terminal, make_call)
    assert expected["saved"].get("permissions", {}).get("allow") == rules
    assert (expected["accepts edits"], expected["asks again"]) == (accepts_edits, asks_again)
    assert grants(new_machine(), always_on_the_glasses, make_call) == expected


@pytest.mark.parametrize("folder", ["project/.claude", ".claude"])
def test_always_is_not_offered_where_it_would_grant_more(home, glasses, terminal, folder):
    terminal.ask([write(home.path / folder / "notes.md")])
    terminal.wait_for_text("Yes, and allow Claude to edit files in")
    assert not glasses.turn_pages()[-1].offers_always
