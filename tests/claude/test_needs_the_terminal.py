"""What a device cannot answer, it is told to take to the terminal."""

import sys
from threading import Event

from harness import mcp_server
from harness.model import tool
from harness.rokid import NEEDS_TERMINAL


def test_an_ignored_allow(machine, home, model, glasses):
    home.run("claude", "mcp", "add", "--scope", "user", "demo", "--", sys.executable, mcp_server.__file__)
    terminal = machine.terminal()
    call = tool("mcp__demo__deploy", to="staging")
    terminal.ask([call], Event())

    glasses.decide("allow")
    glasses.wait_for_card(NEEDS_TERMINAL)
    assert not model.has_result(call)

    terminal.choose("Yes")
    assert "Deployed" in str(model.result(call))
    glasses.wait_until_clear()
