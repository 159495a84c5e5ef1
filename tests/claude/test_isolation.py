"""The harness keeps tests apart from each other, and from the user who runs them."""

import subprocess
import sys
from pathlib import Path

from harness.ports import BLOCK, free_port
from harness.waiting import wait_for


def test_a_new_tmux_pane_has_the_scratch_home(machine, home, monkeypatch):
    """A teammate runs in such a pane, which inherits from tmux's server and not from Claude Code."""
    monkeypatch.setenv("ONLY_OUTSIDE", "1")
    terminal = machine.terminal()
    terminal.open_pane("env >env.part && mv env.part env")
    wait_for((home.project / "env").exists, "the pane to run")
    variables = (home.project / "env").read_text().splitlines()
    assert f"HOME={home.path}" in variables
    assert f"ANTHROPIC_BASE_URL={machine.model.url}" in variables
    assert "ONLY_OUTSIDE=1" not in variables


def test_tmux_started_by_claude_code_cannot_join_the_users_server(machine, home):
    """The name is our own, so that a failure does not touch the user's default server either."""
    tmux = ("tmux", "-L", home.root.name, "-f", "/dev/null")
    machine.callback(home.run, *tmux, "kill-server", check=False)
    socket = home.run(*tmux, "new-session", "-d", "-P", "-F", "#{socket_path}", "cat").stdout
    assert Path(socket.strip()).is_relative_to(home.root)


def test_two_processes_never_get_the_same_port():
    count = 10 * BLOCK
    ours = {free_port() for _ in range(count)}
    program = f"from harness.ports import free_port; print(*(free_port() for _ in range({5 * count})))"
    theirs = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=Path(__file__).parents[1], text=True)
    assert len(ours) == count
    assert ours.isdisjoint(map(int, theirs.split()))
