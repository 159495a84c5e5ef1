"""The benchmark's browser rows, as pairs of a time and its floor in ms. `scripts/bench` runs it, not the test suite."""

import json
import os
import shutil
import subprocess
import time
from itertools import count
from pathlib import Path

import app_scenes as scenes
import pytest
from app_driver import button, wait_until_loaded
from conftest import OFF_THE_NETWORK
from harness.waiting import wait_for
from playwright.sync_api import expect
from websockets.sync.client import connect

RUNS, WARM_UP = 11, 1
TIME_TO_OPEN_A_WINDOW = 1.5
# A task queued from a frame's callback runs once that frame has been laid out and painted.
CLOCKS = """
    const painted = () => new Promise((done) =>
        requestAnimationFrame(() => scheduler.postTask(() => done(performance.now()), { priority: "user-blocking" })));
    window.shownAt = new Promise((done) => new MutationObserver((_, observer) => {
        if (!document.querySelector("article, :root > rect")) return;
        observer.disconnect();
        done(painted());
    }).observe(document, { childList: true, subtree: true }));
    addEventListener("click", (tap) => (window.tapTook = painted().then((now) => now - tap.timeStamp)), true);
"""


@pytest.fixture
def machine(new_machine, monkeypatch):
    monkeypatch.setenv("CLV_BIN", os.environ["BENCH_CLV"])
    return new_machine()


def report(pairs):
    Path(os.environ["BENCH_TIMES"]).write_text(json.dumps(pairs[WARM_UP:]))


@pytest.fixture
def devtools(machine):
    """Calls on a Chromium without Playwright, whose watching of every request would be timed too."""
    profile, numbers = machine.home.root / "chromium", count(1)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--ignore-certificate-errors", "--remote-debugging-port=0"]
    command = [shutil.which("chromium"), *flags, *OFF_THE_NETWORK, f"--user-data-dir={profile}", "about:blank"]
    chromium = subprocess.Popen(command, env=machine.home.env)
    machine.callback(chromium.wait)
    machine.callback(chromium.terminate)
    announced = profile / "DevToolsActivePort"
    port, path = wait_for(lambda: announced.exists() and announced.read_text().split(), "Chromium")
    socket = machine.enter_context(connect(f"ws://127.0.0.1:{port}{path}", proxy=None))

    def call(method, tab=None, **params):
        number = next(numbers)
        socket.send(json.dumps({"id": number, "method": method, "params": params} | (tab or {})))
        return next(it["result"] for it in map(json.loads, socket) if it.get("id") == number)

    return call


def test_first_prompt(machine, devtools, pair):
    link = pair()
    scenes.command(scenes.a_working_day(machine)["shop"])

    def time_to_show(address):
        context = devtools("Target.createBrowserContext")
        target = devtools("Target.createTarget", url="about:blank", **context)
        tab = devtools("Target.attachToTarget", flatten=True, **target)
        devtools("Page.enable", tab)
        devtools("Emulation.setDeviceMetricsOverride", tab, width=360, height=740, deviceScaleFactor=2, mobile=True)
        devtools("Page.addScriptToEvaluateOnNewDocument", tab, source=CLOCKS)
        time.sleep(TIME_TO_OPEN_A_WINDOW)
        devtools("Page.navigate", tab, url=address)
        took = devtools("Runtime.evaluate", tab, expression="shownAt", awaitPromise=True)["result"]["value"]
        devtools("Target.disposeBrowserContext", **context)
        return took

    floor = f"{link.split('#')[0]}icons/icon.svg"
    report([(time_to_show(link), time_to_show(floor)) for _ in range(WARM_UP + RUNS)])


def test_tap(machine, new_phone, pair):
    page = new_phone(link="about:blank")
    page.add_init_script(CLOCKS)
    page.goto(pair())
    wait_until_loaded(page)
    sessions = [machine.stand_in(f"project{number:02}") for number in range(20)]
    for part in range(100):
        sessions[0].say("".join(f"- Line {part}.{line} has **bold** text and `code`\n" for line in range(100)))
    for session in sessions:
        session.say("That is all")
    rows = page.get_by_role("navigation").get_by_role("button")
    expect(rows.filter(has_text="That is all")).to_have_count(20)

    def time_to_answer(target):
        target.tap()
        return page.evaluate("tapTook")

    def one_pair():
        floor = time_to_answer(page.get_by_role("heading", name="Clairvoyant"))
        took = time_to_answer(rows.filter(has_text="project00"))
        expect(page.get_by_text("Line 99.99")).to_be_in_viewport()
        # Another session in between, so that the long one is laid out anew.
        button(page, "Back").tap()
        rows.nth(1).tap()
        button(page, "Back").tap()
        return took, floor

    report([one_pair() for _ in range(WARM_UP + RUNS)])
