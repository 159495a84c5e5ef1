"""Ports that stay free until a test uses them, and while it restarts a daemon.

They lie below those that the system hands out for port 0 and for outgoing connections. A test process claims a
block of them by holding the block's first number as a UDP port. `relayd/tests/common/ports.rs` does the same.
"""

import random
import socket
from collections.abc import Iterator

BLOCK = 100
STARTS = range(20_000, 32_000, BLOCK)

# Open for as long as the process runs.
_claims: list[socket.socket] = []


def free_port() -> int:
    """No other test gets this port, in this process or another."""
    return next(_unused)


def _claimed_ports() -> Iterator[int]:
    # Shuffled, so that a run seldom meets the closing connections of the run before.
    for start in random.SystemRandom().sample(STARTS, len(STARTS)):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", start))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        yield from filter(_is_free, range(start, start + BLOCK))
    raise OSError(f"other processes have claimed all the ports in {STARTS}")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


_unused = _claimed_ports()
