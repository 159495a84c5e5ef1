"""Fixtures for real Chromium. Those of `tests/conftest.py`, such as `clv` and `terminal`, work here too."""

import os
import re
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness.dashboard import Dashboard
from harness.ports import free_port
from harness.waiting import PATIENCE
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[2] / "relayd/web/node_modules/axe-core/axe.min.js"
PHONE = {"viewport": {"width": 360, "height": 740}, "device_scale_factor": 2, "is_mobile": True, "has_touch": True}
OFF_THE_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`CSP violation: ${event.violatedDirective} blocked ${event.blockedURI}`))"""

expect.set_options(timeout=PATIENCE * 1000)


class Console:
    """The errors of every page in a test."""

    def __init__(self):
        self._errors = []
        self._expected = []

    def watch(self, context):
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", self._note)
        context.on("weberror", lambda event: self._errors.append(f"Uncaught {event.error.stack or event.error}"))

    def allow(self, pattern):
        """Chromium logs each failed request, so a test that causes one says so: `console.allow("status of 401")`."""
        self._expected.append(pattern)

    def unexpected(self):
        return [error for error in self._errors if not any(re.search(it, error) for it in self._expected)]

    def _note(self, message):
        if message.type == "error":
            self._errors.append(f"{message.text} at {message.location['url']}")


@pytest.fixture(scope="session")
def microphone(tmp_path_factory):
    """The WAV file that Chromium's microphone plays, in a loop, each time that it is opened."""
    return tmp_path_factory.mktemp("microphone") / "sound.wav"


@pytest.fixture(scope="session")
def browser(tmp_path_factory, microphone):
    audio = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    environment = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *audio, *OFF_THE_NETWORK], env=environment
        )
        yield browser
        browser.close()


@pytest.fixture
def console():
    console = Console()
    yield console
    assert console.unexpected() == []


# It takes `machine` so that the pages close before the servers that they talk to.
@pytest.fixture
def new_page(browser, console, machine):
    """Makes blank pages, each with storage of its own. The options are those of Playwright's `new_context`."""
    with ExitStack() as contexts:

        def make(**options):
            context = contexts.enter_context(browser.new_context(ignore_https_errors=True, **options))
            context.set_default_timeout(PATIENCE * 1000)
            console.watch(context)
            return context.new_page()

        yield make


@pytest.fixture
def pair(clv):
    """Pairs a browser, and returns the link in its QR code."""

    def link(name="phone"):
        return clv.pair(name)

    return link


@pytest.fixture
def new_phone(new_page, pair):
    """Makes phone-sized pages that have opened a pairing link, or else `link`."""

    def make(name="phone", link=None, **options):
        page = new_page(**PHONE | options)
        page.goto(link or pair(name))
        return page

    return make


@pytest.fixture
def phone(new_phone):
    return new_phone()


@pytest.fixture
def session(machine):
    """A stand-in for Claude Code. `machine.stand_in(name)` makes more, and `terminal` is the real one."""
    return machine.stand_in()


@pytest.fixture
def inbox(home, session):
    """Where the session takes follow-ups."""
    session.env["CLAUDE_CODE_MESSAGING_SOCKET"] = path = str(home.root / "inbox.sock")
    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE)
        session.event("Stop")
        yield listener


@pytest.fixture(scope="session")
def axe():
    """`axe(page)` fails on each serious or critical fault of accessibility."""
    source = AXE.read_text()

    def check(page):
        page.evaluate(f"() => {{ {source} }}")
        # A button that is fading in would be judged by a colour that it does not keep.
        page.emulate_media(reduced_motion="reduce")
        violations = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        faults = [
            f"{violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not faults, "\n".join(faults)

    return check


@pytest.fixture
def dashboard(machine):
    return machine.adopt(Dashboard(machine.clv, "--no-open", "--port", str(free_port())))


@pytest.fixture
def dashboard_page(new_page, dashboard):
    page = new_page(viewport={"width": 1280, "height": 800})
    page.goto(dashboard.link)
    expect(page.locator("#daemon")).to_have_text("Running")
    return page
