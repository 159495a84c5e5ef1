"""A run of `clv dashboard`."""

import json
import subprocess
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from .clv import Clv
from .waiting import PATIENCE


class Dashboard:
    """The desktop's opener is a mock that writes its argument to `opened`."""

    def __init__(self, clv: Clv, *arguments: str) -> None:
        self.opened = clv.home.root / "opened"
        opener = clv.home.bin / "xdg-open"
        opener.write_text(f'#!/bin/sh\nprintf %s "$1" >{self.opened}\n')
        opener.chmod(0o700)
        self._process = subprocess.Popen(
            [clv.executable, "dashboard", *arguments],
            env=clv.home.env,
            cwd=clv.home.project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.link = self._process.stdout.readline().strip()
        self.port = urlsplit(self.link).port
        self.origin, _, self.secret = self.link.partition("/#secret=")
        self._session: str | None = None

    def request(self, method: str, path: str, body: Any = None, **headers: str | None) -> tuple[int, Any]:
        """With the page's own Origin unless told otherwise. A header that is `None` is left out."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        sent = {name: value for name, value in ({"origin": self.origin} | headers).items() if value is not None}
        connection.request(method, path, body and json.dumps(body), sent)
        with connection.getresponse() as response:
            is_json = response.headers["content-type"] == "application/json"
            result = response.status, json.load(response) if is_json else response.read()
        connection.close()
        return result

    def call(self, call: str, **details: Any) -> Any:
        """As the page does. It uses up the link."""
        self._session = self._session or self.request("POST", "/session", authorization=f"Bearer {self.secret}")[1]
        status, result = self.request(
            "POST", "/call", {"call": call, **details}, authorization=f"Bearer {self._session}"
        )
        assert status == 200, result
        return result

    def regenerate(self, name: str, app: str) -> Any:
        """The call of the page's button, with the address left empty."""
        return self.call("pair", name=name, app=app, host=None, replace=True)

    def describe(self) -> str:
        return self.link

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
