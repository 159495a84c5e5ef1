"""Text from a device or a shell reaches the session through Claude Code's inbox, or the sender learns why not."""

import json
import time

import pytest
from harness.calls import LongCommand
from harness.model import text
from harness.terminal import READING_TIME


@pytest.fixture(params=["client", "shell"])
def send(request, clv, client):
    """Sends a follow-up and returns its receipt."""

    def from_a_shell(words):
        client.session(canSend=True)
        result = clv.run("send", "--json", words, check=False)
        receipt = json.loads(result.stdout)
        assert (result.returncode == 0) == receipt["ok"]
        return receipt

    return client.follow_up if request.param == "client" else from_a_shell


def test_delivered(machine, home, model, client, terminal, send):
    terminal.wait_until_idle()
    for count, words in enumerate(["Update the changelog.\n\nThen <b>rest</b>.", "continue", "continue", "continue"]):
        model.script([text(f"Reply {count}")])
        assert send(words)["status"] == "delivered"
        client.expect(f"user: {words}", f"claude: Reply {count}", "turn done")

    command = LongCommand(home.project)
    typed = terminal.ask([command.call])
    prompt = client.prompt()
    assert send("Yes, allow it")["status"] == "delivered"
    assert client.answer(prompt, "allow"), "a follow-up answers no prompt"
    command.wait_until_running()
    assert send("And the docs")["status"] == "delivered"
    command.finish()
    client.expect(f"user: {typed}", command.line, "call done", "user: Yes, allow it", "user: And the docs")
    client.expect("claude: Done.", "turn done")
    assert model.times_heard("And the docs") == 1

    machine.client("latecomer").expect(*client.story())


def test_a_receipt_follows_its_message_behind_a_panel(model, client, terminal):
    terminal.command("/status")
    client.session(state="needs_terminal")
    assert client.follow_up("Go on")["status"] == "held"
    assert model.times_heard("Go on") == 0
    terminal.press("Escape")
    client.wait_for_message("send_status", state="taken")
    model.wait_to_hear("Go on")
    assert client.messages("send_status")[0]["state"] == "held"


def test_a_receipt_follows_its_message_through_approval(machine, home, model, client):
    home.env["IS_SANDBOX"] = "1"
    home.configure(skipDangerousModePermissionPrompt=True, permissions={"defaultMode": "bypassPermissions"})
    terminal = machine.terminal()
    terminal.wait_until_idle()
    declined = client.follow_up("Unwelcome words")
    terminal.dismiss("Unwelcome words")
    client.wait_for_message("send_status", id=declined["id"], state="dropped")

    approved = client.follow_up("Welcome words")
    terminal.wait_for_text(" Welcome words\n")
    time.sleep(READING_TIME)
    terminal.press("Down")
    terminal.wait_for_text("❯ Deliver")
    terminal.press("Enter")
    client.wait_for_message("send_status", id=approved["id"], state="taken")
    model.wait_to_hear("Welcome words")
    assert client.messages("send_status", id=approved["id"])[0]["state"] == "held"


@pytest.mark.parametrize(
    ("settings", "status", "reason"),
    [
        pytest.param({"crossSessionInbound": "hold"}, "held", '"hold"', id="hold"),
        pytest.param({"crossSessionInbound": "refuse"}, "refused", '"refuse"', id="refuse"),
        pytest.param({"permissions": {"defaultMode": "bypassPermissions"}}, "held", "bypasses", id="bypass"),
    ],
)
def test_not_delivered(machine, home, model, client, send, settings, status, reason):
    home.env["IS_SANDBOX"] = "1"  # or root may not bypass permissions
    home.configure(skipDangerousModePermissionPrompt=True, **settings)
    terminal = machine.terminal()
    terminal.wait_until_idle()

    receipt = send("Unwelcome words")
    assert (receipt["ok"], receipt["status"]) == (False, status)
    assert reason in receipt["message"]
    if reason == "bypasses":
        client.session(state="needs_terminal")
        terminal.dismiss("Unwelcome words")

    client.expect(f"user: {terminal.ask()}", "claude: Done.", "turn done")
    assert model.times_heard("Unwelcome words") == 0
