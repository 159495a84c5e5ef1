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


def test_an_mcp_form_is_filled_in_declined_or_left_to_the_terminal(machine, home, model, client, glasses):
    home.run(*mcp_server.REGISTER)
    terminal = machine.terminal("--allowedTools", "mcp__demo__sign_up")
    filled_in, declined, passed = (tool("mcp__demo__sign_up") for _ in range(3))
    terminal.ask(user_left := Event(), [filled_in], [declined], [passed], Event())
    client.session(state="working")
    machine.clv.run("away")
    user_left.set()

    glasses.wait_for_card("Fill in on the phone")
    assert client.decide("allow", values={"name": "Ada"})["description"] == "demo asks: Your name?"
    assert "Form: accept {'name': 'Ada'}" in model.result(filled_in)["content"][0]["text"]
    client.decide("deny")
    assert "Form: decline" in str(model.result(declined))
    client.decide("pass")

    terminal.wait_for_text(mcp_server.FORM["message"])
    client.session(state="needs_terminal", notice="Form demo asks: Your name?")
    glasses.wait_for_card(NEEDS_TERMINAL)
    terminal.dismiss(mcp_server.FORM["message"])
    assert "Form: cancel" in str(model.result(passed))
    client.session(state="working")
    glasses.wait_until_clear()
