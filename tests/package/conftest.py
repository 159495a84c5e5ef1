"""Fixtures. `scripts/test` sets CLV_PACKAGES to the folder that `prepare` filled, and CLAUDE_BIN."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "system")

from system import User, is_scratch, run  # noqa: E402


def pytest_sessionstart():
    if not is_scratch():
        pytest.exit("these tests install packages, so they run only through `scripts/test package`", returncode=2)
    # Or else every run of dpkg would index the man pages.
    Path("/var/lib/man-db/auto-update").unlink(missing_ok=True)


@pytest.fixture(scope="session")
def packages():
    return Path(os.environ["CLV_PACKAGES"])


@pytest.fixture(scope="session")
def deb(packages):
    return next(packages.glob("current/*.deb"))


@pytest.fixture(scope="session")
def tarball(packages):
    return next(packages.glob("current/*-gnu.tar.gz"))


@pytest.fixture(scope="session")
def bottle(packages):
    return next(packages.glob("current/*.bottle.tar.gz"))


@pytest.fixture(scope="session")
def claude():
    """In a place that every user can read."""
    path = Path("/run/claude")
    path.touch()
    run("mount", "--no-mtab", "--bind", Path(os.environ["CLAUDE_BIN"]).resolve(strict=True), path)
    return path


@pytest.fixture
def user(claude):
    with User(claude) as user:
        yield user


@pytest.fixture(autouse=True)
def _no_package_left():
    yield
    if run("dpkg-query", "--status", "clv", check=False).returncode == 0:
        run("dpkg", "--purge", "clv")
