"""A scratch HOME, and the whole environment of every program that a test starts."""

import json
import subprocess
from pathlib import Path
from typing import Any


class Home:
    """Nothing is inherited: a hook in the real settings would act on whoever runs the tests."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.path = root / "home"
        self.project = self.path / "project"
        self.config = self.path / ".claude"
        self.bin = root / "bin"
        for folder in (self.project, self.config, self.bin, root / "run", root / "tmp"):
            folder.mkdir(parents=True, mode=0o700)
        # A command that runs the rest of its arguments as this HOME's owner, if that is not the tests' user.
        self.as_user: tuple[str, ...] = ()
        self.env = {
            "HOME": str(self.path),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            # So that no daemon keeps the real machine awake.
            "DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/nonexistent",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "TMPDIR": str(root / "tmp"),
            # Or a plain `tmux` would join the user's own server, whose new panes have the real HOME.
            "TMUX_TMPDIR": str(root / "tmp"),
            "XDG_RUNTIME_DIR": str(root / "run"),
        }

    def run(self, *command: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        command = (*self.as_user, *command)
        result = subprocess.run(
            command, env=self.env, cwd=self.project, input="", capture_output=True, text=True, timeout=60, check=False
        )
        assert not check or result.returncode == 0, result
        return result

    def configure(self, **settings: Any) -> None:
        """Sets top-level keys in Claude Code's settings.json."""
        merge_json(self.config / "settings.json", settings)

    def file_outside_project(self, name: str, content: str) -> Path:
        path = self.path / "elsewhere" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content)
        return path


def read_json(path: Path) -> dict[str, Any]:
    """Empty for a file that is missing or half written."""
    try:
        return json.loads(path.read_text())
    except (FileNotFoundError, ValueError):
        return {}


def merge_json(path: Path, keys: dict[str, Any]) -> None:
    path.write_text(json.dumps(read_json(path) | keys, indent=2))
