"""A session's place in the list, and its story across conversations, connections and daemons."""

from harness.model import TITLE, bash, text
from harness.waiting import wait_for


def converse(terminal, reply):
    """Starts a turn, and returns its story."""
    return f"user: {terminal.ask([text(reply)])}", f"claude: {reply}", "turn done"


def test_titles_and_changes_of_conversation(machine, home, model, client):
    home.run("git", "init", "--initial-branch", "topic")
    terminal = machine.terminal()
    session = client.session(title="project (topic)", project="project", state="idle")["id"]
    client.expect(*converse(terminal, "One"))
    client.session(title=TITLE)
    original = terminal.conversation()

    terminal.command("/clear")
    client.expect("note: cleared")
    client.session(id=session, title="project (topic)", state="idle")
    client.expect(*converse(terminal, "Two"))

    terminal.command(f"/resume {original}")
    client.expect("note: resumed")  # and not its messages, which the client has
    client.session(id=session, title=TITLE, state="idle")
    terminal.command("/rename Checkout")
    client.session(id=session, title="Checkout")
    client.expect(*converse(terminal, "Three"))

    terminal.command("/branch")
    client.expect("note: forked")
    client.expect(*converse(terminal, "Four"))

    model.script([text("<summary>Private summary</summary>")])
    terminal.command("/compact")
    client.expect("note: compacted")
    client.expect(*converse(terminal, "Five"))
    client.session(id=session, state="idle")

    terminal.command("/rename Payments")
    client.session(id=session, title="Payments")
    terminal.command("/clear")
    client.expect("note: cleared")
    client.expect(*converse(terminal, "Six"))
    client.session(id=session, title="Payments")
    terminal.command(f"/resume {original}")
    client.session(id=session, title="Checkout", state="idle")
    assert {len(listing["sessions"]) for listing in client.messages("session_list")[1:]} == {1}

    terminal.command("/exit")
    wait_for(lambda: not client.sessions, "the session to leave the list")


def test_killed_and_resumed_in_a_new_process(machine, client):
    terminal = machine.terminal("--name", "Checkout")
    client.expect(*(first := converse(terminal, "One")))
    conversation, killed = terminal.conversation(), client.session()["id"]
    terminal.wait_until_saved(turns=1)
    terminal.kill()
    wait_for(lambda: not client.sessions, "the session to leave the list")

    terminal = machine.terminal("--resume", conversation)
    assert client.session(title="Checkout", state="idle")["id"] != killed
    client.expect(*first)
    client.expect(*converse(terminal, "Two"))

    # The killed process has left its record behind.
    machine.clv.kill()
    machine.clv.start(client.port)
    client.connect()
    client.session(title="Checkout", state="idle")


def test_a_late_joiner_gets_the_end_of_a_long_story(machine, terminal):
    steps = range(14)
    typed = terminal.ask(*([text(f"Step {step}"), bash(f"echo {step}")] for step in steps))
    terminal.wait_until_saved(turns=1)
    middle = (line for step in steps for line in (f"claude: Step {step}", f"Bash: echo {step}", "call done"))
    whole = [f"user: {typed}", *middle, "claude: Done.", "turn done"]

    client = machine.client()
    client.wait_for_message("turn_done")
    gap, *story = client.story()
    assert gap == "note: gap"
    assert story == whole[-len(story) :]
    assert len([line for line in story if not line.endswith(" done")]) == 20


def test_devices_come_and_go_and_the_daemon_restarts(machine, clv, terminal):
    def finish_unseen(reply):
        story = converse(terminal, reply)
        terminal.wait_for_text(reply)
        terminal.wait_until_idle()
        return story

    def wait_for_glasses(*replies):
        wait_for(lambda: replies[-1] in glasses.text(), "the text on the glasses")
        assert "".join(glasses.text().split()) == "".join(replies)

    story = finish_unseen("Alpha")
    client, glasses = machine.client(), machine.glasses()
    client.expect(*story)
    wait_for_glasses("Alpha")

    client.close()
    glasses.close()
    # Saved within a second, and needed after the crash below.
    wait_for(lambda: all(it["last_seen"] and not it["connected"] for it in clv.report("devices")), "the visits on disk")
    story = finish_unseen("Bravo")
    assert client.connect()
    glasses.connect()
    client.expect(*story)
    client.expect(*converse(terminal, "Charlie"))
    wait_for_glasses("Alpha", "Bravo", "Charlie")

    story = client.story()
    clv.kill()
    story += finish_unseen("Delta")
    clv.start(client.port)
    assert not client.connect()
    glasses.connect()
    client.session(title=TITLE, state="idle")
    client.expect(*story)
    terminal.model.script([text("Echo")])
    assert client.follow_up("Go on")["status"] == "delivered"
    client.expect("user: Go on", "claude: Echo", "turn done")
    wait_for_glasses("Alpha", "Bravo", "Charlie", "Delta", "Echo")
