"""Sessions that a device starts: where, how, and what is refused."""

import json
import os
import uuid
from pathlib import Path

from harness import claude_code
from harness.home import merge_json, read_json
from harness.model import text, tool
from harness.waiting import wait_for


def start(client, home, words="Go ahead", **fields):
    place = {} if "resume" in fields else {"folder": str(home.project)}
    return client.ask("start_session", **place | {"text": words} | fields)


def refusal(reply):
    assert not reply["ok"]
    return reply["message"]


def restart(clv, client, config=""):
    clv.stop()
    clv.configure(config)
    clv.start(client.port)
    client.connect()


def test_only_trusted_public_folders_and_modes_that_ask(home, clv, client):
    secret, untrusted, link = home.path / "secret", home.path / "untrusted", home.path / "link"
    secret.mkdir()
    untrusted.mkdir()
    link.symlink_to(secret)
    trusted = (home.project, secret, link, home.path / "gone")
    projects = {str(it): {"hasTrustDialogAccepted": it in trusted} for it in (*trusted, untrusted)}
    merge_json(home.path / ".claude.json", {"projects": projects})
    restart(clv, client, 'private_folders = ["~/secret"]')

    choices = client.ask("list_projects")
    assert choices["projects"] == [{"folder": str(home.project), "name": "project"}]
    assert [it["mode"] for it in choices["modes"]] == ["default", "acceptEdits", "plan", "auto"]
    for folder in (secret, link, untrusted, home.path / "gone", home.project / "../untrusted", "project"):
        assert "No session can start in that folder" in refusal(start(client, home, folder=str(folder)))
    assert "only in: default, acceptEdits, plan, auto." in refusal(start(client, home, mode="bypassPermissions"))
    (home.project / ".claude").mkdir()
    merge_json(home.project / ".claude/settings.json", {"permissions": {"disableAutoMode": "disable"}})
    assert "only in: default, acceptEdits, plan." in refusal(start(client, home, mode="auto"))
    for words, cause in [("\x1b !ls", "leading !"), ("/config", "leading !"), (" ", "Say what"), ("é" * 6001, "bytes")]:
        assert cause in refusal(start(client, home, words))
    assert "no recent session" in refusal(start(client, home, resume=str(uuid.uuid4())))

    clv.run("pause")
    assert "paused" in refusal(start(client, home))
    assert "paused" in refusal(client.ask("list_projects"))
    clv.run("resume")
    restart(clv, client, "type_and_start = false")
    assert "type_and_start" in refusal(start(client, home))
    assert claude_code.started_servers(home) == []


def test_a_session_outlives_the_service_is_ended_and_is_resumed(machine, home, model, clv, client):
    home.configure(permissions={"defaultMode": "bypassPermissions"})
    (scope := home.bin / "systemd-run").write_text('#!/bin/sh\necho "$@" > "$HOME/scope"; shift 5; exec "$@"\n')
    scope.chmod(0o755)
    home.env["INVOCATION_ID"] = "1"
    restart(clv, client)
    model.script([text("One")])
    started = start(client, home, words := "--help $(touch x) #(touch x) ${HOME};")
    session, attach = started["session"], started["attach"]
    client.expect(f"user: {words}", "claude: One", "turn done")
    client.wait_for_message("session_facts", session=session, mode="default mode", attach=attach)
    assert (home.path / "scope").read_text().startswith("--user --scope")
    assert not (home.project / "x").exists()
    again = start(client, home, resume=session)
    assert (again["session"], again["sent"], started["sent"]) == (session, False, True)
    assert len(claude_code.agents(home)) == 1

    restart(clv, client)
    client = machine.client("tablet")
    client.wait_for_message("session_facts", session=session, attach=attach)
    assert client.request("end_session")["ok"]
    wait_for(lambda: claude_code.agents(home) == [], "its process to end")

    model.script([text("Two")])
    resumed = start(client, home, "update", resume=session, mode="plan")
    client.wait_for_message("session_facts", session=resumed["session"], mode="plan mode", attach=resumed["attach"])
    model.wait_to_hear("update")
    assert [it["sessionId"] for it in claude_code.agents(home)] == [session]
    wait_for(lambda: clv.run("history").stdout.count("started a session") == 2, "the history")
    assert "ended the session" in clv.run("history").stdout


def test_a_start_outlasts_its_connection_and_costs_the_users_own_sessions_no_login(home, model, clv, client):
    key = home.env.pop("ANTHROPIC_API_KEY")
    restart(clv, client)
    assert "not logged in" in refusal(start(client, home))

    home.configure(apiKeyHelper=f"echo {key}")
    client.send_request("start_session", folder=str(home.project), text="From the phone")
    client.close()
    model.wait_to_hear("From the phone")
    wait_for(lambda: "started a session" in clv.run("history").stdout, "the history")

    settings = read_json(home.config / "settings.json")
    del settings["apiKeyHelper"]
    (home.config / "settings.json").write_text(json.dumps(settings))
    home.env["ANTHROPIC_API_KEY"] = key
    home.run("claude", "--bg", "From the desk")
    model.wait_to_hear("From the desk")


def test_a_start_that_fails_is_told_and_only_five_may_run(machine, home, clv, client):
    other = machine.stand_in()
    assert "that a device has started" in refusal(client.request("end_session"))
    other.close()
    (claude := home.bin / "claude").unlink()
    claude.write_text("#!/bin/sh\nexit 1\n")
    claude.chmod(0o755)
    assert "has quit at once" in refusal(start(client, home))

    clv.stop()
    stored = home.path / ".local/share/clairvoyant/started.json"
    (record,) = read_json(stored)["sessions"]
    record["terminal"] |= {"pid": os.getpid(), "started": None}
    merge_json(stored, {"sessions": [record] * 5})
    clv.start(client.port)
    client.connect()
    assert "End one first" in refusal(start(client, home))


def test_a_session_of_the_desk_is_resumed_in_its_worktree(machine, home, model, client):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], [*identity, "commit", "--allow-empty", "-m", "Begin"]):
        home.run("git", *arguments)
    terminal = machine.terminal("--allowedTools", "EnterWorktree")
    terminal.ask([tool("EnterWorktree", name="side")], [text("Moved")])
    client.wait_for_message("turn_done")
    terminal.wait_until_saved(turns=1)
    session = client.session()["id"]
    terminal.close()
    wait_for(lambda: not client.sessions, "the session to end")

    assert start(client, home, "Go on there", resume=session)["ok"]
    model.wait_to_hear("Go on there")
    wait_for(lambda: [Path(it["cwd"]).name for it in claude_code.agents(home)] == ["side"], "the worktree")
