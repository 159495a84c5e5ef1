"""A desk, a phone and the Wi-Fi between them. A test itself runs on the desk's machine."""

import os
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness.clv import Clv
from harness.home import Home
from harness.stand_in import StandIn
from namespaces import Namespace

STAND_INS = Path(__file__).with_name("stand-ins")


@pytest.fixture
def own():
    """`own(part)` closes it when the test ends."""
    with ExitStack() as parts:
        yield lambda part: parts.enter_context(closing(part))


@pytest.fixture
def desk(own):
    with own(namespace := Namespace()).entered():
        yield namespace


@pytest.fixture
def phone(own, desk):
    """192.168.1.50, where the desk is 192.168.1.20."""
    desk.cable("wlan0", "192.168.1.20", phone := own(Namespace()), "192.168.1.50")
    return phone


@pytest.fixture
def new_clv(own, desk):
    """Makes a user with a scratch HOME, whose daemon has not been started."""

    def make():
        root = tempfile.TemporaryDirectory(prefix="clv", dir="/tmp", ignore_cleanup_errors=True)
        root.close = root.cleanup
        home = Home(Path(own(root).name))
        for program in STAND_INS.iterdir():
            (home.bin / program.name).symlink_to(program)
        made.append(own(Clv(home, Path(os.environ["CLV_BIN"]))))
        return made[-1]

    made = []
    yield make
    print(*(clv.describe() for clv in made))


@pytest.fixture
def clv(new_clv):
    return new_clv()


@pytest.fixture
def new_session(own):
    return lambda clv: own(StandIn(clv, "shop"))


@pytest.fixture
def serve(own):
    """Starts a program, and stops it when the test ends."""

    def start(home, *command):
        process = subprocess.Popen(command, env=home.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        process.close = lambda: (process.terminate(), process.communicate())
        return own(process)

    return start
