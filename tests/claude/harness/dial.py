"""A WebSocket to the daemon."""

from contextlib import suppress

from websockets.sync.client import ClientConnection, connect

from .waiting import wait_for


def dial(url: str) -> ClientConnection:
    def attempt() -> ClientConnection | None:
        with suppress(ConnectionRefusedError):
            return connect(url, proxy=None, compression=None, legacy=True)
        return None

    return wait_for(attempt, "the daemon's port")
