"""What every way of running Claude Code needs: a made-up key, the scripted model, and no first-run dialogs."""

import json
from pathlib import Path
from typing import Any

from .home import Home, merge_json
from .model import Model

API_KEY = "sk-ant-api03-made-up-key-for-the-tests-000000000"


def install(home: Home, executable: Path, model: Model) -> None:
    (home.bin / "claude").symlink_to(executable)
    home.env |= {
        "ANTHROPIC_API_KEY": API_KEY,
        "ANTHROPIC_BASE_URL": model.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_AUTO_MODE_SERVER": "0",  # so that the scripted model is auto mode's check
        "DISABLE_AUTOUPDATER": "1",
    }
    home.configure(
        permissions={"defaultMode": "default"},
        promptSuggestionEnabled=False,  # would take a scripted reply after every turn
        skipWebFetchPreflight=True,  # would contact Anthropic
    )
    state = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
        "projects": {str(home.project): {"hasTrustDialogAccepted": True}},
    }
    merge_json(home.path / ".claude.json", state)


def agents(home: Home) -> list[dict[str, Any]]:
    """Claude Code's own list of sessions."""
    return json.loads(home.run("claude", "agents", "--json").stdout)


def started_servers(home: Home) -> list[Path]:
    """The sockets of the tmux servers in which devices have started sessions."""
    return list(Path(home.env["TMUX_TMPDIR"]).glob("tmux-*/clv-*"))


def stop_background_sessions(home: Home) -> None:
    """They outlive their terminals, and the daemon."""
    for server in started_servers(home):
        home.run("tmux", "-S", server, "kill-server", check=False)
    if (home.config / "jobs").exists():
        home.run("claude", "daemon", "stop", "--any", check=False)
