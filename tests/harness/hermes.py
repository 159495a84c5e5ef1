"""A Hermes Glasses client of version 0 or 1."""

import json
import threading
import time
from base64 import b64encode
from contextlib import suppress
from typing import Any

from websockets.exceptions import ConnectionClosed

from .dial import dial, stop_answering_pings
from .waiting import wait_for

# A spoken answer that comes less than a second after its prompt decides nothing.
LISTENING_TIME = 1.5


def recording(audio: bytes, mime: str = "audio/pcm") -> dict[str, Any]:
    return {"data": b64encode(audio).decode(), "mime": mime}


class Hermes:
    def __init__(self, url: str, version: int, **capabilities: Any) -> None:
        self.received: list[dict[str, Any]] = []
        self._version, self._heard = version, 0
        self._socket = dial(url)
        threading.Thread(target=self._listen, daemon=True).start()
        self.frame(type="welcome")
        if version == 1:
            self.send(type="hello", protocol=1, device={"capabilities": capabilities})
            self.frame(type="hello_ack")

    def send(self, **frame: Any) -> None:
        self._socket.send(json.dumps(frame))

    def go_out_of_range(self) -> None:
        stop_answering_pings(self._socket)

    def frame(self, **fields: Any) -> dict[str, Any]:
        return wait_for(lambda: [it for it in self.received if it.items() >= fields.items()], f"{fields}")[0]

    def hear(self) -> str:
        """The next text that the wearer would be told."""
        texts = wait_for(
            lambda: [it["text"] for it in self.received if it["type"] in ("response", "push")][self._heard :],
            "something to say",
        )
        self._heard += 1
        return texts[0]

    def say(self, words: str) -> str:
        if self._version == 0:
            self.send(type="query", text=f"[Context: 9:41, at home]\n\n{words}", tts=True)
        else:
            self.send(type="query", text=words, id="q1")
        return self.hear()

    def answer(self, words: str) -> str:
        time.sleep(LISTENING_TIME)
        return self.say(words)

    def describe(self) -> str:
        return "\n".join(json.dumps(frame)[:300] for frame in self.received)

    def close(self) -> None:
        self._socket.close()

    def _listen(self) -> None:
        with suppress(ConnectionClosed):
            for frame in self._socket:
                self.received.append(json.loads(frame))
