"""Waiting for something to happen, with a limit that only a failure reaches."""

import time
from collections.abc import Callable
from typing import TypeVar

# Generous for a loaded machine, yet short of the 30 s after which the daemon lets go of a hidden dialog by itself.
PATIENCE = 25.0

T = TypeVar("T")


def wait_for(condition: Callable[[], T | None], what: str, patience: float = PATIENCE) -> T:
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {patience:g} s for {what}")
        time.sleep(0.03)
    return value
