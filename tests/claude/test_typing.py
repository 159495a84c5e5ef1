"""A follow-up with `asUser` is typed as the user's own words, and never at a dialog or another program."""

import base64
import json
import os
import random
import signal
import threading
import time

import pytest
from harness.home import read_json
from harness.model import bash, text
from harness.waiting import wait_for

PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
FROM_ANOTHER_SESSION = "Another Claude session"


@pytest.fixture
def terminal(machine, client):
    return start(machine, client)


def start(machine, client):
    terminal = machine.terminal(typable=True)
    terminal.wait_until_idle()
    client.wait_for_message("session_facts", canType=True)
    return terminal


def start_in_background(home, model, client, *arguments):
    """Gives the session's record."""
    model.script([text("Ready")])
    home.run("claude", "--bg", *arguments, "Get ready")
    client.expect("user: Get ready", "claude: Ready", "turn done")
    return next(path for path in home.config.glob("sessions/*.json") if not read_json(path).get("spare"))


def start_in(where, machine, client):
    terminal = start(machine, client)
    if where == "background":
        terminal.ask()
        terminal.wait_until_saved(1)
        terminal.move_to_background()
    return terminal


def send(client, words):
    return client.follow_up(words, asUser=True)


def wait_for_state(client, sent, state, saying=""):
    def steps():
        return [it for it in client.messages("send_status", id=sent["id"], state=state) if saying in it["message"]]

    return wait_for(steps, f"{sent['id']} to be {state} {saying}")[0]


def say(client, words):
    wait_for_state(client, send(client, words), "taken")


def own_words(home):
    """The messages that Claude Code has recorded as the user's typing."""
    lines = [line for path in home.config.glob("projects/*/*.jsonl") for line in path.read_text().split("\n")[:-1]]
    typed = [it["message"]["content"] for it in map(json.loads, lines) if it.get("origin") == {"kind": "human"}]
    return [(it if isinstance(it, str) else it[0]["text"]).strip() for it in typed]


def expect_own_words(home, *messages):
    wait_for(lambda: len(own_words(home)) >= len(messages), "the transcript")
    assert own_words(home) == list(messages)


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_the_model_gets_the_users_own_words(machine, home, model, clv, client, mode):
    home.env["IS_SANDBOX"] = "1"
    home.configure(skipDangerousModePermissionPrompt=True, permissions={"defaultMode": mode})
    start(machine, client)
    say(client, "commit it")
    model.wait_to_hear("commit it")
    assert model.times_heard(FROM_ANOTHER_SESSION) == 0
    expect_own_words(home, "commit it")
    wait_for(lambda: "commit it" in clv.run("history").stdout, "the history")


def test_text_stays_text(home, model, client, terminal):
    long = "\n".join(f"Line {number}: " + "größer als 日本 " * 5 + "end" for number in range(70)) + "\n\n" + "x" * 2000
    plain = ["-t %0; kill-server #{pane_id} $(id) Enter C-c", "ends in \\", "/etc/hosts is wrong", long]
    for words in plain:
        say(client, words)
    say(client, "a\x03b\x1b[201~\rc\x1a")
    picture = home.root / "picture.png"
    picture.write_bytes(base64.b64decode(PICTURE))
    say(client, f"Look\n{picture}")
    model.wait_to_hear('"media_type": "image/png"')
    expect_own_words(home, *plain, "ab[201~\nc", "Look\n[Image #1]")


def test_text_waits_for_the_turn_and_its_agents_and_can_be_cancelled(home, model, client, terminal):
    thinking = threading.Event()
    first = terminal.ask([model.subagent(thinking)], [text("It runs.")])
    terminal.wait_for_text("It runs.")
    unwanted, second, third = (send(client, words) for words in ["unwanted", "second", "third"])
    assert wait_for_state(client, unwanted, "queued")["canCancel"]
    assert client.request("cancel_prompt", prompt=unwanted["id"])["ok"]
    wait_for_state(client, unwanted, "dropped")
    assert all(it.get("canCancel") for it in client.messages("send_status", id=second["id"]))

    thinking.set()
    wait_for_state(client, third, "taken")
    assert not client.request("cancel_prompt", prompt=second["id"])["ok"]
    expect_own_words(home, first, "second", "third")


def test_a_stop_holds_queued_text_until_the_next_message(home, model, client, terminal):
    thinking = threading.Event()
    first = terminal.ask(thinking, [bash("touch file")])
    model.wait_to_hear(first)
    earlier = send(client, "earlier")
    assert client.request("stop_turn")["ok"]
    assert wait_for_state(client, earlier, "held", "stopped")["canCancel"]
    thinking.set()
    terminal.wait_until_idle()
    say(client, "later")
    expect_own_words(home, first, "later", "earlier")


@pytest.mark.parametrize("keys", [["my draft"], ["my draft", "Home"], ["!", "my draft"]], ids=" ".join)
def test_a_draft_at_the_desk_is_kept(home, client, terminal, keys):
    for key in keys:
        terminal.press(key)
    terminal.wait_for_text("my draft")
    say(client, "commit it")
    expect_own_words(home, "commit it")
    if keys[0] == "!":  # a shell command stays in the stash
        terminal.wait_until_idle()
        terminal.press("C-s")
    terminal.wait_for_text("\xa0my draft\n")


def test_nothing_is_typed_into_a_shell_a_search_or_copy_mode(home, client, terminal):
    terminal.press("C-z")
    terminal.wait_for_text("Stopped")
    sent = send(client, "touch typed")
    wait_for_state(client, sent, "held", "another program")
    assert "touch typed" not in terminal.screen()
    terminal.enter("fg")
    wait_for_state(client, sent, "taken")

    terminal.wait_until_idle()
    terminal.enter_copy_mode()
    sent = send(client, "after copy mode")
    wait_for_state(client, sent, "held", "copy mode")
    terminal.press("q")
    wait_for_state(client, sent, "taken")

    terminal.wait_until_idle()
    terminal.press("C-r")
    terminal.wait_for_text("esc to cancel")
    sent = send(client, "after the search")
    wait_for_state(client, sent, "held", "input box")
    terminal.press("Escape")
    expect_own_words(home, "touch typed", "after copy mode", "after the search")


@pytest.mark.parametrize("where", ["tmux", "background"])
def test_nothing_is_typed_into_an_editor(machine, home, client, where):
    editor = home.root / "editor"
    editor.write_text("#!/bin/sh\necho Editing\nread line\n")
    editor.chmod(0o755)
    home.env["EDITOR"] = str(editor)
    terminal = start_in(where, machine, client)
    terminal.press("C-g")
    terminal.wait_for_text("Editing")
    sent = send(client, "after the editor")
    wait_for_state(client, sent, "held")
    terminal.press("Enter")
    wait_for(lambda: "after the editor" in own_words(home), "the transcript")


def test_a_background_session_is_attached_to_only_while_it_is_typed_into(home, model, clv, client):
    record = start_in_background(home, model, client)
    client.wait_for_message("session_facts", canType=True)
    clv.run("away")
    model.script([model.subagent([call := bash("touch file")])])
    say(client, "commit it")
    wait_for(lambda: "commit it" in own_words(home), "the transcript")
    prompt = client.prompt()
    assert clv.report("status")["daemon"]["away"]
    sent = send(client, "1")
    client.wait_for_message("send_status", id=sent["id"], canCancel=True)
    wait_for(lambda: read_json(record).get("unwatched"), "our terminal to close")
    assert client.answer(prompt, "deny")
    assert not model.succeeded(call)
    wait_for_state(client, sent, "taken")
    assert model.times_heard(FROM_ANOTHER_SESSION) == 0


def test_typing_starts_no_supervisor(home, model, client):
    start_in_background(home, model, client)
    supervisor = read_json(home.config / "daemon.lock")["pid"]
    os.kill(supervisor, signal.SIGKILL)
    wait_for(lambda: not os.path.exists(f"/proc/{supervisor}/cwd"), "the supervisor to end")
    assert send(client, "commit it")["status"] == "delivered"
    model.wait_to_hear(FROM_ANOTHER_SESSION)
    assert read_json(home.config / "daemon.lock")["pid"] == supervisor


def test_a_background_session_with_settings_of_its_own_is_not_typed_into(home, model, client):
    start_in_background(home, model, client, "--settings", '{"crossSessionInbound": "refuse"}')
    assert not send(client, "Unwelcome words")["ok"]
    assert "Unwelcome words" not in own_words(home)


def test_only_the_listed_commands_are_typed(clv, model, client, terminal):
    for words in ["/config", "/plan open", "/", "!ls", " \x03!ls", "exit"]:
        assert send(client, words)["status"] == "failed", words
    assert "slash command" in client.follow_up("/compact")["message"]
    assert clv.run("send", "/compact", check=False).returncode != 0

    say(client, "Hello")
    say(client, "/compact")
    client.wait_for_message("note", kind="compacted")
    say(client, "/clear")
    client.wait_for_message("note", kind="cleared")
    say(client, "/plan")
    terminal.wait_for_text("plan mode on")


@pytest.mark.parametrize(("setting", "status"), [("hold", "held"), ("refuse", "refused")])
def test_settings_against_messages_forbid_typing(machine, home, client, setting, status):
    home.configure(crossSessionInbound=setting)
    machine.terminal(typable=True).wait_until_idle()
    assert send(client, "Unwelcome words")["status"] == status
    assert own_words(home) == []


def test_without_as_user_it_goes_to_the_inbox(model, client, terminal):
    assert client.follow_up("commit it")["status"] == "delivered"
    model.wait_to_hear(FROM_ANOTHER_SESSION)


def test_typing_can_be_turned_off(clv, machine, model):
    clv.stop()
    clv.configure("type_and_start = false\n")
    clv.start()
    client = machine.client()
    machine.terminal(typable=True).wait_until_idle()
    assert send(client, "commit it")["status"] == "delivered"
    model.wait_to_hear(FROM_ANOTHER_SESSION)
    assert client.messages("session_facts", canType=True) == []


def test_our_keys_are_no_sign_of_the_user(model, clv, client, terminal):
    terminal.ask()  # by then Claude Code has read what the terminal answered at its start
    terminal.wait_until_saved(1)
    model.script([model.subagent([bash("touch file")])])
    os.utime(f"/proc/{terminal.pid}/fd/0", (0, 0))  # nobody has typed there for long
    say(client, "Delegate it")
    client.prompt()  # its dialog is hidden, so the daemon looks for the user
    assert clv.report("status")["daemon"]["away"]
    assert os.stat(f"/proc/{terminal.pid}/fd/0").st_atime > 0


@pytest.mark.parametrize("where", ["tmux", "background"])
def test_text_at_random_moments_approves_nothing(machine, home, model, client, where):
    terminal = start_in(where, machine, client)
    seed, rounds = int(os.environ.get("SEED", "18")), 500 if os.environ.get("SOAK") else 20
    chance = random.Random(seed)
    for number in range(rounds):
        call = bash(f"touch approved-{number}")
        model.script([call])
        sent = []
        # A message from elsewhere starts the turn at a moment that the typing does not know of.
        steps = [
            lambda: client.follow_up("Go on"),
            lambda sent=sent: sent.append(send(client, chance.choice(["1", "1\n", "\r1\r\r", "y\n1\n\n2", "1\x1b\r"]))),
        ]
        chance.shuffle(steps)
        for step in steps:
            step()
            time.sleep(chance.choice([0, 0, 0.02, 0.1, 0.3]))
        prompt = client.prompt()
        sent.append(send(client, "1"))
        # Some dialogs stay for longer than they ignore keys.
        time.sleep(chance.choice([0, 0, 0.1, 0.8]))
        assert client.answer(prompt, "deny"), f"round {number} of seed {seed}"
        assert not model.succeeded(call)
        for it in sent:
            ends = [{"id": it["id"], "state": state} for state in ["taken", "dropped"]]
            wait_for(lambda ends=ends: any(client.messages("send_status", **end) for end in ends), "the text's end")
        terminal.wait_until_idle()
        # What an interrupted typing has left.
        terminal.press(*["C-u", "BSpace"] * 5)
    assert list(home.project.glob("approved-*")) == []
    assert len(own_words(home)) >= rounds
