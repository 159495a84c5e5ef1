"""One user's machine: a scratch HOME with Claude Code and our hook installed."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol, TypeVar

from . import claude_code
from .client import Client
from .clv import Clv
from .hermes import Hermes
from .home import Home
from .ide import Ide
from .model import Model
from .rokid import Rokid
from .stand_in import StandIn
from .terminal import Terminal


class Part(Protocol):
    def describe(self) -> str: ...
    def close(self) -> None: ...


P = TypeVar("P", bound=Part)


class Machine(ExitStack):
    """Ends all that it started when its `with` block does."""

    def __init__(self, clv: Path, claude: Path) -> None:
        super().__init__()
        # Not pytest's tmp_path, which is too long for the sockets inside.
        root = self.enter_context(tempfile.TemporaryDirectory(prefix="clv", dir="/tmp", ignore_cleanup_errors=True))
        self.home = Home(Path(root).resolve())
        self.model = Model()
        self.callback(self.model.close)
        claude_code.install(self.home, claude, self.model)
        self.callback(claude_code.stop_background_sessions, self.home)
        self.clv = self.adopt(Clv(self.home, clv))

    def adopt(self, part: P) -> P:
        """Closes `part` at the end, after printing what it saw; pytest shows that for a failed test."""
        self.callback(part.close)
        self.callback(lambda: print(f"--- {type(part).__name__}\n{part.describe()}"))
        return part

    def terminal(self, *arguments: str, typable: bool = False) -> Terminal:
        return self.adopt(Terminal(self.home, self.model, *arguments, typable=typable))

    def stand_in(self, name: str = "shop", project: str | None = None) -> StandIn:
        return self.adopt(StandIn(self.clv, name, project))

    def ide(self) -> Ide:
        return self.adopt(Ide(self.home, self.model))

    def client(self, name: str = "client") -> Client:
        return self.adopt(Client(self.clv.report("pair", name, "--app", "client")))

    def hermes(self, version: int = 1, name: str = "specs", **capabilities: Any) -> Hermes:
        return self.adopt(Hermes(self.clv.pair(name, "--app", "hermes"), version, **capabilities))

    def glasses(self, name: str = "glasses") -> Rokid:
        return self.adopt(Rokid(self.clv.pair(name, "--app", "rokid")))
