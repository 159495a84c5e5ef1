"""Another machine: a real sshd on loopback, and a user of its own with a scratch HOME."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from harness.home import Home
from harness.ports import free_port
from harness.stand_in import Hook, Payload, recorded
from harness.waiting import PATIENCE, wait_for

UIDS = itertools.count(41000)


class User:
    """An account in the scratch passwd file. sshd takes the HOME from there."""

    def __init__(self, stack: ExitStack, home: Path) -> None:
        self.uid, self.home, self._stack = next(UIDS), home, stack
        self.name = f"user{self.uid}"
        home.mkdir()
        os.chown(home, self.uid, self.uid)
        with Path(os.environ["CLV_SCRATCH_PASSWD"]).open("a") as passwd:
            passwd.write(f"{self.name}:*:{self.uid}:{self.uid}::{home}:/bin/sh\n")
        self.prefix = ["setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups"]
        self.env = {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin"}

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.prefix, *command],
            env=self.env,
            cwd="/",
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def ask(self, **fields: str) -> Hook:
        """Runs the hook for a prompt, as this user's settings.json tells Claude Code to."""
        settings = json.loads((self.home / ".claude/settings.json").read_text())
        [entry] = settings["hooks"]["PermissionRequest"][0]["hooks"]
        command = [entry["command"], *entry["args"]] if "args" in entry else ["sh", "-c", entry["command"]]
        # Without Claude Code's own variables, the daemon takes the caller for another tool.
        env = self.env | {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"}
        process = subprocess.Popen(
            [*self.prefix, *command], env=env, cwd="/", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        payload: Payload = recorded("PermissionRequest.edit") | fields
        with process.stdin:
            process.stdin.write(json.dumps(payload))
        self._stack.callback((hook := Hook(process)).close)
        return hook


def start(stack: ExitStack, command: list[str | Path], env: dict[str, str]) -> subprocess.Popen[str]:
    process = stack.enter_context(
        subprocess.Popen(command, env=env, cwd="/", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    )
    stack.callback(process.kill)
    return process


class Server:
    """Known to `laptop`'s ssh and scp as `build`. sshd has its default settings for forwarding."""

    def __init__(self, stack: ExitStack, folder: Path, laptop: Home) -> None:
        self._stack, self._laptop = stack, laptop
        self.user = User(stack, folder / "home")
        stack.callback(self._clear_tmp)
        port = free_port()
        for key in ("host", "user"):
            laptop.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        (folder / "known_hosts").write_text(f"* {(folder / 'host.pub').read_text()}")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile {folder}/pid\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nSubsystem sftp internal-sftp\n"
            "SetEnv PATH=/usr/bin:/bin\n"
        )
        start(stack, [shutil.which("sshd"), "-D", "-e", "-f", folder / "sshd_config"], {})
        wait_for((folder / "pid").exists, "sshd to listen")

        self.ssh_config = folder / "ssh_config"
        self.ssh_config.write_text(
            f"Host build\nHostName 127.0.0.1\nPort {port}\nUser {self.user.name}\nBatchMode yes\n"
            f"IdentityFile {folder}/user\nUserKnownHostsFile {folder}/known_hosts\nKexAlgorithms curve25519-sha256\n"
        )
        for program in ("ssh", "scp"):
            (laptop.bin / program).write_text(f'#!/bin/sh\nexec {shutil.which(program)} -F {self.ssh_config} "$@"\n')
            (laptop.bin / program).chmod(0o755)

    def log_in(self, *options: str) -> subprocess.Popen[str]:
        """A login that stays open."""
        ssh = start(self._stack, ["ssh", *options, "build", "echo in; exec cat"], self._laptop.env)
        assert ssh.stdout.readline() == "in\n"
        return ssh

    def forwards(self) -> list[Path]:
        return list(Path("/tmp").glob(f"clairvoyant-forwards-{self.user.uid}-*/*"))

    def _clear_tmp(self) -> None:
        for folder in {socket.parent for socket in self.forwards()}:
            shutil.rmtree(folder)
