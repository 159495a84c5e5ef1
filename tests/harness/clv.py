"""Our own executables, used as a user would."""

import json
import signal
import subprocess
from pathlib import Path
from typing import Any

from .home import Home
from .ports import free_port
from .waiting import wait_for


class Clv:
    def __init__(self, home: Home, executable: Path) -> None:
        self.home = home
        self.executable = executable
        self.port = free_port()
        self.log = home.root / "daemon.log"
        self.log.touch()
        self.daemon: subprocess.Popen[bytes] | None = None

    def run(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        return self.home.run(self.executable, *arguments, check=check)

    def report(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json").stdout)

    def pair(self, name: str, *options: str) -> str:
        """The link in the QR code."""
        return self.report("pair", name, *options)["url"]

    def start(self, port: int | None = None, *options: str, host: str | None = "127.0.0.1") -> None:
        """With no `port`, it takes the same one each time. With no `host`, it listens on every address."""
        port = self.port if port is None else port
        command = [self.executable, "start", *(["--host", host] if host else []), "--port", str(port), *options]
        with self.log.open("a") as log:
            self.daemon = subprocess.Popen(command, env=self.home.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_for(self._answers, "the daemon to answer")

    def configure(self, text: str) -> Path:
        file = self.home.path / ".config/clairvoyant/config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def export_certificate(self, folder: Path) -> Path:
        """The self-signed one, for a client to trust."""
        stored = json.loads((self.home.path / ".local/share/clairvoyant/certificate.json").read_text())
        (file := folder / "clv.pem").write_text(stored["certificate"])
        return file

    def freeze(self) -> None:
        self.daemon.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.daemon.send_signal(signal.SIGCONT)

    def stop(self) -> None:
        self.daemon.terminate()
        self.daemon.wait()

    def kill(self) -> None:
        """Leaves its sockets behind, as a crash would."""
        if self.daemon:
            self.daemon.kill()
            self.daemon.wait()

    def describe(self) -> str:
        return self.log.read_text()

    def close(self) -> None:
        self.kill()

    def _answers(self) -> bool:
        assert self.daemon.poll() is None, f"the daemon exited: {self.describe()}"
        return self.run("status", "--json", check=False).returncode == 0
