"""Even Realities' own simulator, on a screen of its own. It gives pixels, and no text."""

import io
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.request import ProxyHandler, Request, build_opener

from harness.home import Home
from harness.ports import free_port
from harness.waiting import wait_for
from PIL import Image

Box = tuple[int, int, int, int]
T = TypeVar("T")

TITLE, BODY, FOOTER = (0, 0, 576, 27), (0, 36, 576, 252), (0, 261, 576, 288)
# The app ignores a gesture on what has just appeared.
READING_TIME = 0.8

TOOLS = Path(os.environ["EVEN_TOOLS"])


class Simulator:
    def __init__(self, home: Home, link: str) -> None:
        self._port = free_port()
        self._last_logged = 0
        self._log = home.root / "simulator.log"
        (program,) = TOOLS.glob("node_modules/@evenrealities/sim-*/bin/evenhub-simulator")
        # The display's number comes from the port, as two xvfb-run that each look for a free one can take the same.
        command = ["xvfb-run", "-n", str(self._port), program, link, "--automation-port", str(self._port)]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, env=home.env, stdout=log, stderr=log, start_new_session=True)
        wait_for(self._has_drawn, "the app to draw")

    def lens(self, box: Box | None = None) -> Image.Image:
        """How bright each pixel is."""
        return Image.open(io.BytesIO(self._ask("screenshot/glasses"))).getchannel("A").crop(box)

    def after(self, cause: Callable[[], T], box: Box | None = None, pause: float = READING_TIME) -> T:
        """What `cause` returns, once it has changed the lens and a person has had a look."""
        before = self.lens(box)
        result = cause()
        wait_for(lambda: self.lens(box) != before, "the lens to change")
        time.sleep(pause)
        return result

    def touch(self, action: str) -> None:
        self._ask("input", {"action": action})

    def do(self, *actions: str) -> None:
        """As a person would, it repeats a gesture that came too early to count."""
        for action in actions:
            wait_for(partial(self._responds_to, action), f"{action} to count")
            time.sleep(READING_TIME)

    def take_logged(self, *starts: str) -> list[str]:
        """The page's new console messages that start with one of these."""
        entries = json.loads(self._ask(f"console?since_id={self._last_logged}"))["entries"]
        self._last_logged = max([self._last_logged, *(entry["id"] for entry in entries)])
        return [entry["message"] for entry in entries if entry["message"].startswith(starts)]

    def describe(self) -> str:
        return self._log.read_text()

    def close(self) -> None:
        os.killpg(self._process.pid, signal.SIGTERM)
        self._process.wait()

    def _ask(self, route: str, body: dict[str, str] | None = None) -> bytes:
        url, data = f"http://127.0.0.1:{self._port}/api/{route}", body and json.dumps(body).encode()
        with build_opener(ProxyHandler({})).open(Request(url, data, {"content-type": "application/json"})) as response:
            return response.read()

    def _responds_to(self, action: str) -> bool:
        before = self.lens()
        self.touch(action)
        with suppress(TimeoutError):
            return wait_for(lambda: self.lens() != before, "the lens to change", patience=4)
        return False

    def _has_drawn(self) -> bool:
        assert self._process.poll() is None, self.describe()
        try:
            return bool(self.lens(TITLE).getbbox())
        except OSError:
            return False
