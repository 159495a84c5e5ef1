"""Auto mode, in which a fresh Claude Code starts."""

import pytest
from harness.calls import ask_user, question
from harness.model import bash


@pytest.fixture
def terminal(machine, home):
    home.configure(permissions={})
    terminal = machine.terminal()
    terminal.wait_for_text("auto mode on")
    return terminal


def test_the_first_step_in_the_readme_raises_a_card(model, client, terminal):
    terminal.ask([call := ask_user(question("Tea?", "Yes", "No"))])
    client.decide("allow", answers={"Tea?": "Yes"})
    assert model.succeeded(call)


def test_refusals_have_their_reason_and_the_third_its_warning(machine, model, client, terminal):
    model.refuses = True
    terminal.ask(*([bash(f"git push --force origin b{number}")] for number in range(4)))

    third = client.prompt()
    terminal.wait_for_text("3 consecutive actions were blocked")
    assert third["warning"].startswith("Auto mode blocked the last actions (Git Destructive).")
    assert third["description"].startswith(third["warning"])
    assert 60_000 < third["expiresInMs"] <= 120_000
    assert not third["canAlwaysAllow"]
    assert client.answer(third, "deny")
    fourth = client.decide("deny")
    assert "warning" in fourth
    assert "expiresInMs" not in fourth

    client.wait_for_message("turn_done")
    terminal.wait_until_saved(turns=1)
    expected = ["Auto mode: Git Destructive"] * 2
    assert [it["reason"] for it in client.messages("tool_result")[:2]] == expected
    machine.clv.kill()
    machine.clv.start(client.port)
    latecomer = machine.client("latecomer")
    latecomer.wait_for_message("turn_done")
    assert [it["reason"] for it in latecomer.messages("tool_result")[:2]] == expected


def test_a_prompt_under_an_ask_rule_leaves_the_deadline_to_the_third_refusal(machine, home, model, client):
    home.configure(permissions={"ask": ["Bash(touch *)"]})
    terminal = machine.terminal()
    terminal.wait_for_text("auto mode on")
    model.refuses = True
    pushes = [[bash(f"git push --force origin b{number}")] for number in range(3)]
    terminal.ask(*pushes[:2], [bash("touch file")], pushes[2])

    assert client.decide("deny")["subject"] == "touch file"
    third = client.prompt()
    terminal.wait_for_text("3 consecutive actions were blocked")
    assert 60_000 < third["expiresInMs"] <= 120_000
