"""Machines as network namespaces, and cables between them."""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)


def _current() -> int:
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), "cannot change the network namespace")


@contextmanager
def _returning() -> Iterator[None]:
    before = _current()
    try:
        yield
    finally:
        _check(LIBC.setns(before, CLONE_NEWNET))
        os.close(before)


class Namespace:
    """It has no name, so it goes with its last process and socket."""

    def __init__(self) -> None:
        with _returning():
            _check(LIBC.unshare(CLONE_NEWNET))
            self._descriptor = _current()
        self.ip("link set lo up")

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Sockets and processes that are made meanwhile stay in it."""
        with _returning():
            _check(LIBC.setns(self._descriptor, CLONE_NEWNET))
            yield

    def ip(self, command: str) -> None:
        with self.entered():
            subprocess.run(["ip", *command.split()], check=True)

    def cable(self, name: str, address: str, other: "Namespace", its_address: str) -> None:
        """`name` is the interface at both ends."""
        self.ip(f"link add {name} type veth peer name {name} netns /proc/{os.getpid()}/fd/{other._descriptor}")
        for end, own in ((self, address), (other, its_address)):
            end.ip(f"address add {own}/64 dev {name} nodad" if ":" in own else f"address add {own}/24 dev {name}")
            end.ip(f"link set {name} up")

    def close(self) -> None:
        os.close(self._descriptor)
