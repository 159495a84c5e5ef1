"""A WebSocket to the daemon."""

from contextlib import suppress

from websockets.frames import Opcode
from websockets.sync.client import ClientConnection, connect

from .waiting import wait_for


def dial(url: str) -> ClientConnection:
    def attempt() -> ClientConnection | None:
        with suppress(ConnectionRefusedError):
            return connect(url, proxy=None, compression=None, legacy=True)
        return None

    return wait_for(attempt, "the daemon's port")


def stop_answering_pings(socket: ClientConnection) -> None:
    """To the daemon, a client that says nothing more is then out of range."""
    send_frame = socket.protocol.send_frame
    socket.protocol.send_frame = lambda frame: None if frame.opcode is Opcode.PONG else send_frame(frame)
