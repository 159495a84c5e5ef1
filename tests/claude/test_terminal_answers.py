"""An answer in the terminal takes the card off the device."""

import socket
from threading import Event

import pytest
from harness.calls import LongCommand, fetch, read_outside
from harness.model import bash
from harness.waiting import wait_for

CALLS = {
    "Bash": lambda machine: bash("touch file"),
    "Read": lambda machine: read_outside(machine.home, "notes"),
    "WebFetch": lambda machine: fetch(machine.model.port),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_answer_clears_the_card(machine, model, glasses, terminal, name):
    def answer(how, *steps):
        call = CALLS[name](machine)
        terminal.ask([call], *steps)
        glasses.wait_for_card(name)
        how()
        glasses.wait_until_clear()
        return call

    answer(lambda: terminal.choose("No"))
    answer(terminal.escape)

    # These two let the turn go on. The model keeps thinking, so that it is not the turn's end that clears the card.
    answer(lambda: terminal.decline_with("Use staging"), thinking := Event())
    model.wait_to_hear("Use staging")
    thinking.set()
    call = answer(lambda: terminal.choose("Yes"), Event())
    assert "rejected" not in str(model.result(call))
    assert not glasses.was_sent_to_the_terminal()


def test_yes_clears_the_card_while_the_command_still_runs(home, model, glasses, terminal):
    command = LongCommand(home.project)
    terminal.ask([command.call])
    glasses.wait_for_card("Bash")
    terminal.choose("Yes")
    command.wait_until_running()
    glasses.wait_until_clear()
    assert not model.has_result(command.call)
    command.finish()
    assert model.succeeded(command.call)


def test_yes_clears_the_card_while_the_fetch_still_runs(model, glasses, terminal):
    with socket.create_server(("127.0.0.1", 0)) as silent_server:
        call = fetch(silent_server.getsockname()[1])
        terminal.ask([call])
        glasses.wait_for_card("WebFetch")
        terminal.choose("Yes")
        glasses.wait_until_clear()
        assert not model.has_result(call)


def test_yes_to_one_of_several_reads_leaves_the_other_on_the_device(home, model, glasses, terminal):
    calls = {name: read_outside(home, name) for name in ("one.txt", "two.txt")}
    terminal.ask(list(calls.values()))
    glasses.wait_for_card("Read")
    terminal.wait_for_dialog()
    first = max(calls, key=terminal.screen().rfind)
    [second] = calls.keys() - {first}
    terminal.choose("Yes")
    glasses.answer(glasses.wait_for_card(second), "deny")
    assert model.succeeded(calls[first])
    assert not model.succeeded(calls[second])


def test_killing_claude_code_clears_its_card_and_its_session(glasses, terminal):
    terminal.ask([bash("touch file")])
    glasses.wait_for_card("touch file")
    terminal.kill()
    glasses.wait_until_clear()
    wait_for(lambda: not glasses.sessions, "the session to leave the list")
