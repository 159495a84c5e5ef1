"""Tool calls that need permission."""

from pathlib import Path
from typing import Any

from .home import Home
from .model import Block, bash, tool
from .waiting import wait_for


def read_outside(home: Home, name: str) -> Block:
    return tool("Read", file_path=str(home.file_outside_project(name, f"Inside {name}")))


def write(path: Path) -> Block:
    return tool("Write", file_path=str(path), content="Hello\n")


def fetch(port: int) -> Block:
    """Always over TLS, so on the model's port it fails at once."""
    return tool("WebFetch", url=f"https://127.0.0.1:{port}/", prompt="Summarise it")


def question(words: str, *labels: str, multiple: bool = False) -> dict[str, Any]:
    options = [{"label": label, "description": "An option"} for label in labels]
    return {"question": words, "header": "Choice", "options": options, "multiSelect": multiple}


def ask_user(*questions: dict[str, Any]) -> Block:
    return tool("AskUserQuestion", questions=questions)


class LongCommand:
    """A command that runs until it is told to finish, or its project is deleted."""

    def __init__(self, project: Path) -> None:
        self._marker = project / "running"
        self.call = bash("touch running; while test -e running; do sleep 0.1; done")
        self.line = f"Bash: {self.call['input']['command']}"

    def wait_until_running(self) -> None:
        wait_for(self._marker.exists, "the command to start")

    def finish(self) -> None:
        self._marker.unlink()
