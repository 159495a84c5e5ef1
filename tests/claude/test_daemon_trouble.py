"""Whatever happens to the daemon, the terminal works. The `terminal` fixture checks that it shows no hook error."""

import pytest
from harness.clv import Clv
from harness.model import bash


def allow_in_the_terminal(terminal, call):
    terminal.choose("Yes")
    assert terminal.model.succeeded(call)
    terminal.wait_until_idle()
    assert (terminal.home.project / "file").exists()


@pytest.mark.parametrize("trouble", [Clv.kill, Clv.freeze])
@pytest.mark.usefixtures("glasses")
def test_trouble_before_claude_code_starts(request, clv, trouble):
    trouble(clv)
    terminal = request.getfixturevalue("terminal")
    terminal.ask([call := bash("touch file")])
    allow_in_the_terminal(terminal, call)


def test_killed_during_a_prompt(clv, glasses, terminal):
    terminal.ask([call := bash("touch file")])
    glasses.wait_for_card("touch file")
    clv.kill()
    allow_in_the_terminal(terminal, call)


def test_frozen_during_a_prompt_it_withdraws_the_card_once_thawed(clv, glasses, terminal):
    terminal.ask([call := bash("touch file")])
    glasses.wait_for_card("touch file")
    clv.freeze()
    allow_in_the_terminal(terminal, call)
    clv.thaw()
    glasses.wait_until_clear()
