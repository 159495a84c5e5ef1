"""Claude Code's TUI in a tmux server of its own, and the user at its keyboard."""

import itertools
import os
import re
import shlex
import shutil
import signal
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .home import Home, read_json
from .model import Model, Step
from .waiting import wait_for

DIALOG = "❯ 1. "
# A new dialog ignores answers for a moment, in case the user was typing. Nothing shows when that ends.
READING_TIME = 0.6


class Terminal:
    def __init__(
        self, home: Home, model: Model, *arguments: str, program: Sequence[str] = ("claude",), typable: bool = False
    ) -> None:
        """Unless it is `typable`, Claude Code does not learn that it runs in tmux, as in a plain terminal."""
        self.home = home
        self.model = model
        self._socket = f"{home.root}/tmux-{uuid.uuid4().hex}"
        self._turns = 0
        window = ("-x", "130", "-y", "60", "-P", "-F", "#{pane_pid}")
        if not typable:
            self.pid = int(self._tmux("new-session", "-d", *window, "env", "-u", "TMUX", *program, *arguments))
            return
        # Under a shell with job control, so that Ctrl+Z works.
        self._tmux("new-session", "-d", *window, "bash", "--norc", "--noprofile")
        pid_file = Path(f"{self._socket}.pid")
        self._tmux("send-keys", "-l", f"(echo $BASHPID > {pid_file}; exec {shlex.join([*program, *arguments])})\n")
        self.pid = int(wait_for(lambda: pid_file.exists() and pid_file.read_text(), "Claude Code to start"))

    def ask(self, *steps: Step) -> str:
        """Starts a turn in which the model does `steps`. Returns what was typed."""
        self.wait_until_idle()
        self.model.script(*steps)
        self._turns += 1
        self.enter(words := f"Turn {self._turns}, please")
        return words

    def command(self, line: str) -> None:
        self.wait_until_idle()
        self.enter(line)

    def enter(self, line: str) -> None:
        self._tmux("send-keys", "-l", line)
        self.wait_for_text(line)  # an Enter that arrives with the text counts as part of a paste
        self.press("Enter")

    def move_to_background(self) -> None:
        """Presses ← at the empty prompt, and opens the session again from the list of agents."""
        self.wait_until_idle()
        self.press("Left")
        self.wait_for_text("enter to open")
        wait_for(lambda: self._record().get("kind") == "bg" and self.status() == "idle", "the background session")
        self.press("Enter")

        widths = itertools.cycle(["131", "130"])

        def is_drawn() -> bool:
            screen = self._tmux("capture-pane", "-p")
            return "❯" in screen and " mode on" in screen and not re.search("Reconnecting|describe a task", screen)

        def redraw() -> bool:
            """On a busy machine, Claude Code may draw only part of the screen until its size changes."""
            self._tmux("resize-window", "-x", next(widths))
            with suppress(TimeoutError):
                return wait_for(is_drawn, "the session's screen", patience=3)
            return False

        wait_for(redraw, "the session's screen")

    def enter_copy_mode(self) -> None:
        self._tmux("copy-mode")

    def open_pane(self, command: str) -> None:
        self._tmux("split-window", "-d", command)

    def paste(self, text: str) -> None:
        self._tmux("set-buffer", text)
        self._tmux("paste-buffer", "-p")

    def press(self, *keys: str) -> None:
        self._tmux("send-keys", *keys)

    def choose(self, label: str) -> None:
        """Picks the dialog's first option that begins with `label`."""
        self._read_dialog()
        option = self._option(label)
        if option == 1:
            self._answer("1", cursor=self._option("No"))
        else:
            self._answer("Enter", cursor=option)

    def escape(self) -> None:
        self._read_dialog()
        self._answer("Escape", cursor=self._option("No"))

    def dismiss(self, words: str) -> None:
        """Presses Esc on a dialog that is no permission prompt."""
        self.wait_for_text(words)
        time.sleep(READING_TIME)
        self.press("Escape")

    def decline_with(self, feedback: str) -> None:
        self._read_dialog()
        if "tab to amend" in self.screen():
            self._move_to(self._option("No"))
            self.press("Tab")
            self.wait_for_text("No, and tell Claude")
        else:  # WebFetch: it stops the turn, and the feedback is the next prompt
            self.choose("No, and tell Claude")
            self.wait_until_idle()
        self.enter(feedback)

    def screen(self) -> str:
        return self._tmux("capture-pane", "-p", "-S", "-")

    def status(self) -> str | None:
        """What Claude Code says of itself: idle, busy or waiting."""
        return self._record().get("status")

    def conversation(self) -> str:
        """The id by which to resume it."""
        return wait_for(lambda: self._record().get("sessionId"), "the session's record")

    def shows_dialog(self) -> bool:
        return DIALOG in self.screen()

    def wait_for_text(self, text: str) -> None:
        wait_for(lambda: text in self.screen(), f"{text!r} on the screen")

    def wait_for_dialog(self) -> None:
        wait_for(self.shows_dialog, "a permission dialog")

    def wait_until_idle(self) -> None:
        wait_for(lambda: self.status() == "idle" and "❯" in self.screen(), "Claude Code to be idle")

    def wait_until_saved(self, turns: int) -> None:
        """The transcript lags behind the screen."""
        [path] = wait_for(lambda: list(self.home.config.glob(f"projects/*/{self.conversation()}.jsonl")), "a file")
        wait_for(lambda: path.read_bytes().count(b'"turn_duration"') == turns, f"{turns} turns in the transcript")

    def hook_errors(self) -> list[str]:
        return re.findall(r"(?im)^.*\bhook.*(?:error|fail|problem|timed out).*$", self.screen())

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def describe(self) -> str:
        return re.sub(r"\n\s*\n", "\n", self.screen())

    def close(self) -> None:
        self._tmux("kill-server")
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)

    def _record(self) -> dict[str, Any]:
        """That of the session on the screen, which after ← is another process's."""
        own = read_json(self.home.config / f"sessions/{self.pid}.json")
        if "parkedJobId" not in own:
            return own
        records = map(read_json, self.home.config.glob("sessions/*.json"))
        return next((record for record in records if record.get("jobId") == own["parkedJobId"]), {})

    def _read_dialog(self) -> None:
        self.wait_for_dialog()
        time.sleep(READING_TIME)

    def _option(self, label: str) -> int:
        return int(re.findall(rf"(\d)\. {re.escape(label)}", self.screen())[0])

    def _move_to(self, wanted: int) -> None:
        for option in range(2, wanted + 1):
            self.press("Down")
            self.wait_for_text(f"❯ {option}. ")

    def _answer(self, key: str, cursor: int) -> None:
        """Presses `key` until the dialog goes. A cursor past the first option tells this dialog from the next."""
        self._move_to(cursor)

        def taken() -> bool:
            self.press(key)
            with suppress(TimeoutError):
                return wait_for(lambda: f"❯ {cursor}. " not in self.screen(), "the dialog to go", patience=5)
            return False

        wait_for(taken, f"the dialog to take {key}")

    def _tmux(self, *arguments: str) -> str:
        command = (shutil.which("tmux"), "-S", self._socket, "-f", "/dev/null", *arguments)
        return self.home.run(*command, check=False).stdout
