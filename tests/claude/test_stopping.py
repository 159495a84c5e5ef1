"""Stopping the real Claude Code, and having it ask about a call that auto mode has refused."""

import pytest
from harness.calls import LongCommand
from harness.model import bash
from harness.waiting import wait_for


def facts(client):
    return (client.messages("session_facts") or [{}])[-1]


def test_a_command_that_still_runs_can_be_ended_and_queued_text_does_not_undo_the_stop(machine, home, model, client):
    home.configure(permissions={"defaultMode": "default", "allow": ["Bash"]})
    terminal, running = machine.terminal(), LongCommand(home.project)
    running.call["input"]["command"] += "; echo 'done'"
    terminal.ask([running.call, bash("touch same-message")], [bash("touch later")])
    running.wait_until_running()
    assert client.follow_up("And then deploy")["ok"]
    assert client.request("stop_turn")["ok"]
    [command] = wait_for(lambda: facts(client).get("stillRunning"), "the command to be named")
    assert (facts(client)["stop"], command["canEnd"]) == ("stopping", True)

    assert client.request("end_command", call=command["call"])["ok"]
    client.wait_for_message("send_status", state="dropped")
    wait_for(lambda: facts(client).get("stop") == "stopped", "the stop")
    client.wait_for_message("turn_done", interrupted=True)
    assert [path.name for path in home.project.iterdir()] == ["running"]
    assert model.times_heard("And then deploy") == 0
    assert [it["outcome"] for it in machine.clv.report("history")] == ["stopped_turn", "ended_command"]


@pytest.mark.parametrize("decision", ["allow", "deny"])
def test_ask_me_makes_the_next_try_a_prompt_and_grants_nothing(decision, machine, home, model, client):
    home.configure(permissions={})
    terminal = machine.terminal()
    terminal.wait_for_text("auto mode on")
    model.refuses = True
    command = "git push --force origin main; touch ran"
    terminal.ask([refused := bash(command)])
    client.wait_for_message("turn_done")
    terminal.wait_until_idle()

    model.script([again := bash(command)])
    assert client.request("ask_me", call=refused["id"])["ok"]
    prompt = client.prompt()
    assert prompt["subject"] == command
    assert model.times_heard("Make the same call once more") == 1
    assert not (home.project / "ran").exists()
    assert client.answer(prompt, decision)
    model.result(again)
    assert (home.project / "ran").exists() == (decision == "allow")
