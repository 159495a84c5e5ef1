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
from app_driver import SMALL_PHONE, USUAL_PHONE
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

    def run(self, script):
        return self.call("execute/sync", {"script": script, "args": []})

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
    for size in (SMALL_PHONE, USUAL_PHONE):
        webkit.call("window/rect", size)
        hook = scenes.long_edit(shop)
        webkit.wait_for(enabled("Deny"))
        assert not webkit.find(enabled("Allow"))
        webkit.press("Read all")
        webkit.wait_for("//ins//span[@class='hljs-keyword']")
        webkit.run("document.querySelectorAll('.diff > *')[150].scrollIntoView()")
        line = webkit.run(f"return ({scenes.LINE_AT_TOP})()")
        webkit.call("window/rect", {"width": 2 * size["width"], "height": size["height"]})
        wait_for(lambda size=size: webkit.run("return innerWidth") > 1.5 * size["width"], "the window to widen")
        assert abs(webkit.run(f"return ({scenes.LINE_AT_TOP})()") - line) <= 1
        webkit.run("scrollTo(0, document.body.scrollHeight)")
        webkit.press("Allow")
        assert hook.behavior() == "allow"
        wait_for(lambda: not webkit.find("//article"), "the card to go")

    # As Safari does after a quiet week.
    webkit.run("localStorage.clear()")
    webkit.call("refresh", {})
    webkit.wait_for("//*[text()='Connected']")
    webkit.press("Fix cart rounding")
    webkit.wait_for("//strong[text()='fraction of a cent']")
    clv.run("revoke", "phone")
    webkit.wait_for("//h1[text()='This device was revoked']")
