"""What a device cannot answer, it is told to take to the terminal."""

from threading import Event

from harness import mcp_server
from harness.model import tool
from harness.rokid import NEEDS_TERMINAL


def test_an_ignored_allow(machine, home, model, glasses):
    home.run(*mcp_server.REGISTER)
    terminal = machine.terminal()
    call = tool("mcp__demo__deploy", to="staging")
    terminal.ask([call], Event())

    glasses.decide("allow")
    glasses.wait_for_card(NEEDS_TERMINAL)
    assert not model.has_result(call)

    terminal.choose("Yes")
    assert "Deployed" in str(model.result(call))
    glasses.wait_until_clear()


def test_an_mcp_form(machine, home, model, client, glasses):
    home.run(*mcp_server.REGISTER)
    terminal = machine.terminal("--allowedTools", "mcp__demo__sign_up")
    terminal.ask([call := tool("mcp__demo__sign_up")], Event())

    terminal.wait_for_text(mcp_server.FORM["message"])
    client.session(state="needs_terminal")
    glasses.wait_for_card(NEEDS_TERMINAL)

    terminal.dismiss(mcp_server.FORM["message"])
    assert "Form: cancel" in str(model.result(call))
    client.session(state="working")
    glasses.wait_until_clear()
