"""The user's other hooks and tools, which change a call, answer it first, or take our hook away."""

import json
from threading import Event

from harness import mcp_server
from harness.calls import read_outside
from harness.home import merge_json, read_json
from harness.model import bash, text, tool
from harness.push import PushService, configure
from harness.waiting import wait_for


def add_hook(home, event, command):
    hooks = read_json(home.config / "settings.json")["hooks"]
    hooks[event].append({"hooks": [{"type": "command", "command": command}]})
    home.configure(hooks=hooks)


def reply(event, **output):
    return f"echo '{json.dumps({'hookSpecificOutput': {'hookEventName': event, **output}})}'"


def phone_with_push(machine):
    """A client that is subscribed, and what has been pushed to it since."""
    machine.clv.kill()
    configure(machine.home)
    machine.clv.start()
    client, service = machine.client(), machine.adopt(PushService())
    client.ask_about_push("push_subscribe", **service.subscription(), origin="https://desk.example")
    client.wait_for_message("daemon_state", canAlert=True)
    return client, lambda: [service.decrypt(delivery) for delivery in service.deliveries[1:]]


def test_a_rewritten_call_keeps_its_card_when_another_call_ends(machine, home, model, client):
    outside = read_outside(home, "secret")
    rewrite = reply("PreToolUse", updatedInput=outside["input"])
    add_hook(home, "PreToolUse", f"if grep -q rewrite-me; then {rewrite}; fi")
    add_hook(home, "PostToolUse", "while test ! -e asked; do sleep 0.1; done")
    (home.project / "plain").write_text("Plain")
    terminal = machine.terminal()
    plain, rewritten = (tool("Read", file_path=str(home.project / name)) for name in ("plain", "rewrite-me"))
    terminal.ask([plain, rewritten])

    prompt = client.prompt()
    (home.project / "asked").touch()
    client.wait_for_message("tool_result", id=plain["id"])
    assert client.answer(prompt, "allow")
    assert "Inside secret" in str(model.result(rewritten))


def test_a_form_keeps_its_card_when_another_call_to_its_server_ends(machine, home, model, clv, client):
    home.run(*mcp_server.REGISTER)
    hold = "touch $name; while test -e $name; do sleep 0.1; done"
    add_hook(home, "PreToolUse", f"if name=$(grep -o 'mcp__demo__[a-z_]*'); then {hold}; fi")
    form, other = tool("mcp__demo__sign_up"), tool("mcp__demo__status")
    form_is_held, other_is_held = (home.project / call["name"] for call in (form, other))
    terminal = machine.terminal("--allowedTools", f"{form['name']},{other['name']}")
    terminal.ask([model.subagent([form])], form_has_begun := Event(), [other])
    wait_for(form_is_held.exists, "the call with the form")
    form_has_begun.set()
    wait_for(other_is_held.exists, "the other call")
    clv.run("away")
    form_is_held.unlink()

    prompt = client.prompt()
    other_is_held.unlink()
    client.wait_for_message("tool_result", id=other["id"])
    assert client.answer(prompt, "allow", values={"name": "Ada"})
    assert "Form: accept" in str(model.result(form))


def test_a_turn_that_a_stop_hook_sends_on_is_still_working(machine, home, client):
    block = json.dumps({"decision": "block", "reason": "Go on"})
    add_hook(home, "Stop", f"test -e blocked || {{ touch blocked; echo '{block}'; }}")
    machine.terminal().ask([text("One")], [text("Two\n", thinking := Event(), "Three")])
    wait_for(lambda: any("Two" in line for line in client.story()), "the turn to go on")
    client.session(state="working")
    thinking.set()
    client.session(state="idle")


def test_a_denial_that_came_too_late_is_corrected(machine, home, model, clv, client):
    allow = reply("PermissionRequest", decision={"behavior": "allow"})
    add_hook(home, "PermissionRequest", f"while test ! -e asked; do sleep 0.1; done; {allow}")
    terminal = machine.terminal()
    command = "touch ran; while test ! -e denied; do sleep 0.1; done"
    terminal.ask([model.subagent(user_left := Event(), [call := bash(command)])], [text("Delegated.")])
    terminal.wait_for_text("Delegated.")
    clv.run("away")
    user_left.set()

    prompt = client.prompt()
    (home.project / "asked").touch()
    wait_for((home.project / "ran").exists, "the command to start")
    assert client.answer(prompt, "deny")
    (home.project / "denied").touch()
    assert model.succeeded(call)
    client.wait_for_message("permission_cancel", id=prompt["id"], outcome="overruled")
    wait_for(lambda: [it["outcome"] for it in clv.report("history")] == ["overruled"], "the history to say so")


def test_a_vanished_hook_sends_one_push(machine, home, clv):
    client, pushed = phone_with_push(machine)
    (home.config / "settings.json").write_text("{}")
    assert "clv install-hook" in wait_for(pushed, "a push")[0]["body"]
    wait_for((home.path / ".local/share/clairvoyant/problems.json").exists, "the push to be written down")
    clv.kill()
    clv.start(client.port)
    wait_for(lambda: clv.report("status")["problems"], "the daemon to notice again")
    clv.run("push", "test")
    assert [it["tag"] for it in pushed()] == ["clv-problem", "clv-test"]


def test_a_session_that_no_hook_reports_is_listed_and_sends_a_push(machine, home):
    client, pushed = phone_with_push(machine)
    (home.project / ".claude").mkdir()
    merge_json(home.project / ".claude/settings.json", {"disableAllHooks": True})
    machine.terminal().ask([bash("touch file")])
    client.session(state="needs_terminal")
    assert "clv doctor" in wait_for(pushed, "a push")[0]["body"]
    assert [it["kind"] for it in client.messages("daemon_state")[-1]["problems"]] == ["session_unreported"]
    assert "cannot be stopped" in client.request("stop_turn")["message"]


def test_a_dialog_from_before_a_restart_sends_a_push(machine, clv):
    client, pushed = phone_with_push(machine)
    client.close()
    clv.kill()
    terminal = machine.terminal()
    terminal.ask([bash("touch file")])
    terminal.wait_for_dialog()
    clv.start(client.port)
    clv.run("away")
    assert wait_for(pushed, "a push")[0]["title"].endswith("needs the terminal")
    assert [it["state"] for it in clv.report("status")["sessions"]] == ["needs_terminal"]
