"""`clv setup` on a terminal, with no service manager."""

import os
import pty
import re
import subprocess
import threading
from contextlib import suppress

import pytest
from harness.push import configure
from harness.waiting import PATIENCE, wait_for

# Written from Tailscale's documentation. It knows only that it runs.
TAILSCALE = """#!/bin/sh
[ "$1" = status ] || exit 1
echo '{"BackendState": "Running", "Self": {"DNSName": "localhost."}, "CertDomains": ["localhost"]}'
"""


class Setup:
    def __init__(self, clv, *options):
        self._clv, self._printed, self._read_up_to = clv, "", 0
        self._keyboard, terminal = pty.openpty()
        command = [clv.executable, "setup", "--host", "127.0.0.1", "--port", str(clv.port), *options]
        self._process = subprocess.Popen(command, env=clv.home.env, stdin=terminal, stdout=terminal, stderr=terminal)
        os.close(terminal)
        threading.Thread(target=self._listen, daemon=True).start()

    def expect(self, words, keys=""):
        self._read_up_to = wait_for(lambda: self._printed.find(words, self._read_up_to) + 1, words)
        os.write(self._keyboard, keys.encode())

    def finish(self):
        assert self._process.wait(PATIENCE) == 0

    def describe(self):
        return self._printed

    def close(self):
        self._process.kill()
        self._process.wait()
        self._clv.run("service", "stop", check=False)
        os.close(self._keyboard)

    def _listen(self):
        with suppress(OSError):
            while chunk := os.read(self._keyboard, 4096):
                self._printed += chunk.decode(errors="replace")


@pytest.fixture
def setup(machine, clv, ntfy):
    clv.kill()
    configure(machine.home, ntfy_server=ntfy.url)
    return lambda *options: machine.adopt(Setup(clv, *options))


def install_tailscale(home, script=TAILSCALE):
    (home.bin / "tailscale").write_text(script)
    (home.bin / "tailscale").chmod(0o755)


@pytest.fixture(autouse=True)
def without_the_real_tailscale(home):
    install_tailscale(home, "#!/bin/sh\nexit 1\n")


def test_a_yes_makes_a_topic_before_pairing_and_setup_ends_with_a_test(setup, ntfy):
    screen = setup()
    screen.expect("Alert you through ntfy?", "y\n")
    screen.expect("Is it an iPhone?", "y\n")
    screen.expect("upstream-base-url")
    screen.expect("once you have subscribed", "\n")
    screen.expect("Pair a phone now?", "n\n")
    screen.finish()
    ntfy.event(re.search(r"clv-[0-9a-f]{20}", screen.describe())[0], message="Clairvoyant can alert you here")


def test_enter_turns_on_neither_and_nor_does_the_yes_flag(setup, clv, home):
    install_tailscale(home)
    screen = setup()
    screen.expect("Use Tailscale?", "\n")
    screen.expect("Alert you through ntfy?", "\n")
    screen.expect("Pair a phone now?", "n\n")
    screen.finish()
    screen = setup("--yes")
    screen.expect("Press Enter", "\n")
    screen.expect("Nothing can alert you")
    assert clv.report("push", "list") == []
    assert "tailscale" not in (home.path / ".config/clairvoyant/config.toml").read_text()


def test_a_yes_to_tailscale_is_saved_and_ntfy_remains_the_way_out(setup, home):
    install_tailscale(home)
    screen = setup()
    screen.expect("Use Tailscale?", "y\n")
    screen.expect("Pair a phone now?", "n\n")
    screen.expect("Alert you through ntfy?", "n\n")
    screen.finish()
    assert 'tailscale = "serve"' in (home.path / ".config/clairvoyant/config.toml").read_text()
