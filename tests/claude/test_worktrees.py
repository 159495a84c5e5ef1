"""A session in a git worktree."""

import pytest
from harness.calls import write
from harness.model import tool


@pytest.fixture(autouse=True)
def repository(home):
    home.run("git", "init", "--initial-branch", "main")
    home.run("git", "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "Begin")


def test_started_in_one(machine, client):
    machine.terminal("--worktree", "fix")
    client.session(project="project", title="project (worktree-fix)")


def test_moved_into_one(home, model, clv, client, terminal):
    client.session(title="project (main)")
    worktree = home.project / ".claude/worktrees/fix"
    edit, setting = write(worktree / "a.txt"), write(worktree / ".claude/settings.json")
    terminal.ask([tool("EnterWorktree", name="fix")], [setting], [edit])

    assert not client.decide("deny")["canAlwaysAllow"]
    assert client.decide("allow_always")["subject"] == "a.txt"
    assert model.succeeded(edit)
    assert clv.report("status")["sessions"][0]["folder"] == str(worktree)
    terminal.command("/clear")
    client.session(project="project", title="project (worktree-fix)")
