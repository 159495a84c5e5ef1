"""What must not leave the machine, as the real Claude Code produces it."""

import json

import pytest
from harness.model import bash, text
from harness.waiting import wait_for


def make_private(clv, folder, port):
    clv.kill()
    clv.configure(f'private_folders = ["{folder}"]')
    clv.start(port)


def assert_only_a_new_session_is_seen(machine, client):
    public = machine.terminal()
    public.ask([text("Harmless")])
    wait_for(lambda: "claude: Harmless" in client.story(), "the public session's words")
    assert [session["id"] for session in client.sessions] == [public.conversation()]
    assert "Classified" not in json.dumps(client.received)


@pytest.mark.parametrize("was_known", [True, False])
def test_a_fork_of_a_private_conversation_is_private(machine, home, clv, was_known):
    client = machine.client()
    client.close()
    if was_known:
        make_private(clv, home.project / "secret", client.port)
    original = machine.terminal()
    (home.project / "secret").mkdir()
    original.ask([bash("cd secret")], [text("Classified")])
    original.wait_until_saved(1)
    original.command("/exit")
    make_private(clv, home.project / "secret", client.port)
    client.connect()

    fork = machine.terminal("--continue", "--fork-session")
    fork.ask([text("Classified still")])
    fork.wait_for_text("Classified still")
    fork.wait_until_idle()
    assert_only_a_new_session_is_seen(machine, client)


def test_a_fork_of_a_public_conversation_appears_with_its_first_message(machine, home, clv):
    client = machine.client()
    make_private(clv, home.project / "secret", client.port)
    client.connect()
    original = machine.terminal()
    original.ask([text("Hello")])
    original.wait_until_saved(1)
    original.command("/exit")
    fork = machine.terminal("--continue", "--fork-session")
    fork.ask([text("Hello again")], [bash("touch made")])
    fork.ask()
    assert client.decide("allow")["subject"] == "touch made"


def test_a_session_in_a_folder_that_is_then_made_private_is_hidden(machine, home, clv, terminal):
    client = machine.client()
    client.close()
    (home.project / "secret").mkdir()
    terminal.ask([bash("cd secret")], [text("Classified")])
    terminal.wait_until_saved(1)
    make_private(clv, home.project / "secret", client.port)
    client.received.clear()
    client.connect()
    assert_only_a_new_session_is_seen(machine, client)


def test_a_paste_arrives_without_its_markup(client, terminal):
    pasted = "\n".join(f"line {number}" for number in range(8))
    terminal.wait_until_idle()
    terminal.paste(pasted)
    terminal.enter(" please")
    client.expect(f"user: {pasted} please", "claude: Done.", "turn done")


def test_a_private_fork_that_began_while_the_daemon_was_down_is_hidden(machine, home, clv):
    client = machine.client()
    clv.kill()
    original = machine.terminal()
    (home.project / "secret").mkdir()
    original.ask([bash("cd secret")], [text("Classified")])
    original.wait_until_saved(1)
    original.command("/exit")
    fork = machine.terminal("--continue", "--fork-session")
    fork.wait_until_idle()
    make_private(clv, home.project / "secret", client.port)
    fork.ask([bash("touch Classified")])
    fork.wait_for_dialog()
    client.connect()
    assert_only_a_new_session_is_seen(machine, client)


def test_a_session_with_no_hook_is_hidden_once_it_resumes_a_private_conversation(machine, home, clv):
    client = machine.client()
    make_private(clv, home.project / "secret", client.port)
    client.connect()
    (home.project / "secret").mkdir()
    original = machine.terminal()
    original.ask([bash("cd secret")], [text("Done")])
    original.wait_until_saved(1)
    original.command("/rename Classified")
    conversation = original.conversation()
    original.command("/exit")
    wait_for(lambda: not original.status(), "the first session to end")

    home.configure(hooks={})
    hookless = machine.terminal()
    client.session(id=hookless.conversation())
    hookless.command(f"/resume {conversation}")
    wait_for(lambda: not client.sessions, "the session to be hidden")
    assert "Classified" not in json.dumps(client.received)
    assert "Classified" not in (home.path / ".local/share/clairvoyant/sessions.json").read_text()


def test_a_copy_in_the_background_of_a_public_conversation_gets_its_first_card(machine, home, model, clv):
    client = machine.client()
    make_private(clv, home.project / "secret", client.port)
    client.connect()
    original = machine.terminal()
    original.ask([text("Hello")])
    original.wait_until_saved(1)
    model.script([call := bash("touch made")])
    home.run("claude", "--bg", "--resume", original.conversation(), "Go on")
    assert client.decide("allow")["subject"] == "touch made"
    assert model.succeeded(call)
