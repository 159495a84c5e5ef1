"""Machines whose pushes stay on loopback. They need no Claude Code: a stand-in runs the real hook."""

import os
from pathlib import Path

import pytest
from harness.machine import Machine
from harness.push import Ntfy, PushService, configure


@pytest.fixture
def machine():
    with Machine(Path(os.environ["CLV_BIN"]).resolve(), Path("/bin/false")) as machine:
        configure(machine.home)
        machine.clv.start()
        yield machine


@pytest.fixture
def session(machine):
    return machine.stand_in("shop")


@pytest.fixture
def ntfy(machine):
    return machine.adopt(Ntfy(machine.home, Path(os.environ["NTFY_BIN"])))


@pytest.fixture
def service(machine):
    return machine.adopt(PushService())
