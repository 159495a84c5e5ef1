"""Fixtures for every suite. `scripts/test` sets CLV_BIN and CLAUDE_BIN."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.machine import Machine  # noqa: E402


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr}"
    return report


def executable(variable):
    if variable not in os.environ:
        pytest.fail(f"{variable} is not set: run these tests with `scripts/test`", pytrace=False)
    return Path(os.environ[variable]).resolve(strict=True)


@pytest.fixture
def new_machine():
    """Makes machines with the hook installed and the daemon running."""
    with ExitStack() as machines:

        def make():
            machine = machines.enter_context(Machine(executable("CLV_BIN"), executable("CLAUDE_BIN")))
            machine.clv.run("install-hook")
            machine.clv.start()
            return machine

        yield make


@pytest.fixture
def machine(new_machine):
    return new_machine()


@pytest.fixture
def home(machine):
    return machine.home


@pytest.fixture
def model(machine):
    return machine.model


@pytest.fixture
def clv(machine):
    return machine.clv


@pytest.fixture
def glasses(machine):
    """Paired and connected."""
    return machine.glasses()


@pytest.fixture
def client(machine):
    """Paired and connected, on protocol 2."""
    return machine.client()


@pytest.fixture
def terminal(machine):
    """A running Claude Code, which must end the test with no hook error on its screen."""
    terminal = machine.terminal()
    yield terminal
    assert terminal.hook_errors() == []
