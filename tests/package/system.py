"""The scratch system that `with-scratch-system` makes: its administrator, and its users."""

import itertools
import pwd
import subprocess
from pathlib import Path

from harness.machine import Machine
from harness.model import bash
from harness.rokid import Rokid
from harness.waiting import wait_for

_numbers = itertools.count(1)


def run(*command: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    """As root, with nothing of the caller's environment."""
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/run", "LANG": "C.UTF-8"}
    result = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=240, check=False)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def is_scratch() -> bool:
    sources = (run("findmnt", "-n", "-o", "SOURCE", folder, check=False).stdout for folder in ("/usr", "/etc", "/var"))
    return all(source.split()[-1:] == ["scratch"] for source in sources)


class User(Machine):
    """A new, unprivileged account with Claude Code. Its commands find `clv` on their PATH."""

    def __init__(self, claude: Path) -> None:
        super().__init__(Path("clv"), claude)
        self.name = f"user{next(_numbers)}"
        run("useradd", "--user-group", "--no-create-home", "--home-dir", self.home.path, self.name)
        self._runtime = Path(f"/run/user/{pwd.getpwnam(self.name).pw_uid}")
        self._cgroup = Path("/sys/fs/cgroup", self.name)
        self._manager: subprocess.Popen[bytes] | None = None
        self.home.as_user = ("/usr/bin/setpriv", "--reuid", self.name, "--regid", self.name, "--clear-groups")
        self.home.env |= {"XDG_RUNTIME_DIR": str(self._runtime), "USER": self.name}
        run("chown", "-R", f"{self.name}:", self.home.root)
        self.callback(self.log_out)

    def log_in(self) -> None:
        """Starts the user's service manager, which gets nothing from a terminal's environment."""
        self._runtime.mkdir(mode=0o700)
        self._cgroup.mkdir()
        run("chown", "-R", f"{self.name}:", self._runtime, self._cgroup)
        # There is no journal, so the services write where a failed test prints it.
        drop_in = Path("/etc/systemd/user/service.d/log.conf")
        drop_in.parent.mkdir(parents=True, exist_ok=True)
        drop_in.write_text(f"[Service]\nStandardOutput=append:{self.clv.log}\nStandardError=inherit\n")
        in_cgroup = ("/bin/sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', self._cgroup)
        with self.clv.log.open("a") as log:
            self._manager = subprocess.Popen(
                (*in_cgroup, *self.home.as_user, "/lib/systemd/systemd", "--user", "--log-target=console"),
                env={name: self.home.env[name] for name in ("HOME", "XDG_RUNTIME_DIR")},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_for(lambda: self.systemctl("is-active", "default.target") == "active", "the user's service manager")

    def log_out(self) -> None:
        if self._manager:
            self._manager.terminate()
            self._manager.wait(timeout=60)
            self._manager = None
            run("find", self._cgroup, "-depth", "-type", "d", "-delete")
            run("rm", "-rf", self._runtime)

    def systemctl(self, *arguments: str) -> str:
        return self.home.run("systemctl", "--user", *arguments, check=False).stdout.strip()

    def daemon(self) -> int:
        """Waits until the service's own process answers, and returns its id."""

        def answering() -> int | None:
            pid = self.systemctl("show", "--value", "--property", "MainPID", "clv")
            return int(pid) if f'"pid": {pid},' in self.clv.run("status", "--json", check=False).stdout else None

        return wait_for(answering, "the service to answer")

    def has_hook(self) -> bool:
        return "clv-hook" in (self.home.config / "settings.json").read_text()

    def pair(self) -> str:
        return self.clv.report("pair", "glasses", "--app", "rokid", "--host", "127.0.0.1")["url"]


class Session:
    """One running Claude Code, and the user's glasses, which stay paired throughout."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._link = user.pair()
        self.terminal = user.terminal()

    def allow_on_glasses(self, file: str) -> None:
        """The main job. The glasses connect anew, as the app does when it loses the daemon."""
        glasses = self._user.adopt(Rokid(self._link))
        self.terminal.ask([call := bash(f"touch {file}")])
        assert file in glasses.decide("allow")
        self._check_ran(call, file)
        glasses.close()

    def allow_in_terminal(self, file: str) -> None:
        self.terminal.ask([call := bash(f"touch {file}")])
        self.terminal.choose("Yes")
        self._check_ran(call, file)

    def _check_ran(self, call: dict[str, object], file: str) -> None:
        assert self._user.model.succeeded(call)
        assert (self._user.home.project / file).exists()
        self.terminal.wait_until_idle()
        assert self.terminal.hook_errors() == []
