"""Machines with voice. Most tests script what a mock endpoint hears; `test_real_speech.py` has the real programs."""

import os
from pathlib import Path

import pytest
from harness.machine import Machine
from harness.sound import SpeechServer
from harness.xiaozhi import Xiaozhi, boot


@pytest.fixture
def fresh():
    """With no daemon yet, and no voice."""
    clv = os.environ.get("BENCH_CLV", os.environ["CLV_BIN"])
    with Machine(Path(clv).resolve(), Path(os.environ["CLAUDE_BIN"]).resolve()) as machine:
        yield machine


@pytest.fixture
def server(fresh):
    return fresh.adopt(SpeechServer())


@pytest.fixture
def machine(fresh, server):
    fresh.clv.configure(server.config())
    fresh.clv.run("install-hook")
    fresh.clv.start()
    return fresh


@pytest.fixture
def session(machine):
    return machine.stand_in("shop")


@pytest.fixture
def new_box(machine):
    """Connects the one paired box anew."""
    websocket = boot(machine.clv.pair("box", "--app", "xiaozhi"))["websocket"]
    return lambda *options, **changes: machine.adopt(Xiaozhi(websocket | changes, *options))
