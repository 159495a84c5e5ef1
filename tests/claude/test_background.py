"""Sessions that run in the background, or move there."""

import pytest
from harness import claude_code
from harness.calls import LongCommand
from harness.model import TITLE, bash, text, tool
from harness.waiting import wait_for


def test_a_session_with_no_terminal_gets_its_cards(home, model, client):
    main, delegated = bash("touch main"), bash("touch delegated")
    model.script([main], [model.subagent([delegated])])
    home.run("claude", "--bg", "Go ahead")
    assert client.decide("allow")["subject"] == "touch main"
    assert client.decide("allow")["task"] == "Help out"
    assert model.succeeded(main)
    assert model.succeeded(delegated)


def test_a_session_that_starts_in_the_background_is_no_sign_of_the_user(home, model, clv, client):
    model.script([model.subagent([bash("touch file")])])
    clv.run("away")
    home.run("claude", "--bg", "Go ahead")
    client.prompt()
    assert clv.report("status")["daemon"]["away"]


@pytest.mark.parametrize("how", ["arrow", "command", "arrow with private folders"])
def test_a_session_that_moves_stays_one_session(machine, home, model, clv, how):
    if "private" in how:
        clv.kill()
        clv.configure('private_folders = ["~/secret"]')
        clv.start()
    client, terminal = machine.client(), machine.terminal()
    first = terminal.ask([text("One")])
    client.expect(f"user: {first}", "claude: One", "turn done")
    session = client.session(title=TITLE)["id"]
    terminal.wait_until_saved(turns=1)

    if how == "command":
        terminal.command("/background")
    else:
        terminal.move_to_background()
    wait_for(lambda: [it.get("status") for it in claude_code.agents(home) if "id" in it] == ["idle"], "the job")
    model.script([call := bash("touch file")])
    wait_for(lambda: client.follow_up("Go on")["ok"], "the job to take messages")
    assert client.decide("allow")["session"] == session
    assert model.succeeded(call)
    client.expect("user: Go on", "Bash: touch file", "call done", "claude: Done.", "turn done")
    assert {it["id"] for listing in client.messages("session_list") for it in listing["sessions"]} == {session}
    assert all(listing["sessions"] for listing in client.messages("session_list")[1:])

    story = client.story()
    clv.kill()
    clv.start(client.port)
    client.connect()
    client.session(id=session, title=TITLE, state="idle")
    client.expect(*story)


def test_a_command_in_the_background_is_named_until_it_ends(home, clv, client, terminal):
    command = LongCommand(home.project)
    terminal.ask([tool("Bash", **command.call["input"], run_in_background=True)])
    client.decide("allow")
    command.wait_until_running()
    wait_for(lambda: terminal.status() == "shell", "the turn to end")
    client.session(state="idle", background=[command.call["input"]["command"]])
    clv.run("pause")
    wait_for(lambda: not client.sessions, "the pause")
    clv.run("resume")
    wait_for(lambda: client.session(state="idle").get("background"), "the command to be listed again")
    command.finish()
    client.session(state="idle", background=None)
