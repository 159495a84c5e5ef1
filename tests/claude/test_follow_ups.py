"""Text from a device reaches the session through Claude Code's inbox, or the device learns why not."""

import pytest
from harness.calls import LongCommand
from harness.model import text


def test_delivered(machine, home, model, client, terminal):
    terminal.wait_until_idle()
    for count, words in enumerate(["Update the changelog.\n\nThen <b>rest</b>.", "continue", "continue", "continue"]):
        model.script([text(f"Reply {count}")])
        assert client.follow_up(words)["status"] == "delivered"
        client.expect(f"user: {words}", f"claude: Reply {count}", "turn done")

    command = LongCommand(home.project)
    typed = terminal.ask([command.call])
    prompt = client.prompt()
    assert client.follow_up("Yes, allow it")["status"] == "delivered"
    assert client.answer(prompt, "allow"), "a follow-up answers no prompt"
    command.wait_until_running()
    assert client.follow_up("And the docs")["status"] == "delivered"
    command.finish()
    client.expect(f"user: {typed}", command.line, "call done", "user: Yes, allow it", "user: And the docs")
    client.expect("claude: Done.", "turn done")
    assert model.times_heard("And the docs") == 1

    machine.client("latecomer").expect(*client.story())


@pytest.mark.parametrize(
    ("settings", "status", "reason"),
    [
        pytest.param({"crossSessionInbound": "hold"}, "held", '"hold"', id="hold"),
        pytest.param({"crossSessionInbound": "refuse"}, "refused", '"refuse"', id="refuse"),
        pytest.param({"permissions": {"defaultMode": "bypassPermissions"}}, "held", "bypasses", id="bypass"),
    ],
)
def test_not_delivered(machine, home, model, client, settings, status, reason):
    home.env["IS_SANDBOX"] = "1"  # or root may not bypass permissions
    home.configure(skipDangerousModePermissionPrompt=True, **settings)
    terminal = machine.terminal()
    terminal.wait_until_idle()

    receipt = client.follow_up("Unwelcome words")
    assert (receipt["ok"], receipt["status"]) == (False, status)
    assert reason in receipt["message"]
    if reason == "bypasses":
        client.session(state="needs_terminal")
        terminal.dismiss("Unwelcome words")

    client.expect(f"user: {terminal.ask()}", "claude: Done.", "turn done")
    assert model.times_heard("Unwelcome words") == 0
