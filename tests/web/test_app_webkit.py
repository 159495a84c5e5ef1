"""One pass in WebKitGTK, the nearest thing to Safari that runs on Linux, through WebDriver."""

import json
import os
import shutil
import signal
import subprocess
import urllib.request
from contextlib import suppress

import app_scenes as scenes
import pytest
from app_driver import LONG_COMMAND
from harness.ports import free_port
from harness.waiting import PATIENCE, wait_for


class WebKit:
    def __init__(self, home):
        port = free_port()
        self._url = f"http://127.0.0.1:{port}"
        self._log = home.root / "webkit.log"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with self._log.open("w") as log:
            command = ["xvfb-run", "-a", "WebKitWebDriver", f"--port={port}"]
            self._process = subprocess.Popen(command, env=home.env, stdout=log, stderr=log, start_new_session=True)

    def start(self):
        wait_for(self._is_ready, "WebDriver")
        wanted = {"capabilities": {"alwaysMatch": {"acceptInsecureCerts": True}}}
        self._url += f"/session/{self.call('session', wanted)['sessionId']}"

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(f"{self._url}/{path}", data, timeout=2 * PATIENCE) as response:
            return json.load(response)["value"]

    def find(self, xpath):
        return [it.popitem()[1] for it in self.call("elements", {"using": "xpath", "value": xpath})]

    def wait_for(self, xpath):
        return wait_for(lambda: self.find(xpath), xpath)[0]

    def press(self, label):
        self.call(f"element/{self.wait_for(enabled(label))}/click", {})

    def describe(self):
        return self._log.read_text()

    def close(self):
        os.killpg(self._process.pid, signal.SIGTERM)
        self._process.wait()

    def _is_ready(self):
        with suppress(OSError):
            return self.call("status")["ready"]


def enabled(label):
    return f"//button[not(@aria-disabled) and not(@hidden) and contains(., '{label}')]"


@pytest.mark.skipif(not shutil.which("WebKitWebDriver") or not shutil.which("xvfb-run"), reason="needs WebKitGTK")
def test_pairing_reading_answering_and_revoking(machine, clv, pair):
    webkit = machine.adopt(WebKit(machine.home))
    webkit.start()
    webkit.call("url", {"url": pair()})
    webkit.wait_for("//*[text()='Connected']")
    shop = scenes.fixing_the_cart(machine)
    hook = shop.ask_to_run(LONG_COMMAND)
    webkit.wait_for(enabled("Deny"))
    assert not webkit.find(enabled("Allow"))

    for bar in iter(lambda: webkit.find(enabled("Read on")), []):
        webkit.call(f"element/{bar[0]}/click", {})
    webkit.press("Allow")
    assert hook.behavior() == "allow"

    webkit.press("Fix cart rounding")
    webkit.wait_for("//strong[text()='fraction of a cent']")
    clv.run("revoke", "phone")
    webkit.wait_for("//h1[text()='This device was revoked']")
