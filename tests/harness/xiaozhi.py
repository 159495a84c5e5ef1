"""A xiaozhi box, written from its firmware's source. Like that, it uses libopus, and plays only while told to."""

import ctypes
import ctypes.util
import json
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from .sound import RATE, silence
from .waiting import wait_for

PACKET = 0.06
SAMPLES = int(RATE * PACKET)
# The firmware's queue, in seconds.
QUEUE = 2.4
VOIP = 2048
HEADER_SIZES = {1: 0, 2: 16, 3: 4}
MOST_FAILED_CHECKS = 10
# Of the buffer that holds a failed check's code and URL.
LONGEST_ALERT = 127

opus = ctypes.CDLL(ctypes.util.find_library("opus"))
opus.opus_encoder_create.restype = opus.opus_decoder_create.restype = ctypes.c_void_p


def boot(ota_url: str, body: bytes = b'{"application":{"version":"2.0.4"}}', **headers: str) -> dict[str, Any]:
    with build_opener(ProxyHandler({})).open(Request(ota_url, body, headers)) as response:
        return json.load(response)


class Xiaozhi:
    """The talk of a box that has been woken."""

    def __init__(
        self,
        websocket: dict[str, Any],
        mode: str = "manual",
        version: int = 1,
        before_hello: Callable[[], object] = lambda: None,
    ) -> None:
        self.received: list[dict[str, Any]] = []
        # What it has played since it last began to, at our rate.
        self.played = b""
        self.faults: list[str] = []
        self.is_speaking = False
        self.closed: int | None = None
        self._mode, self._version, self._heard, self._busy_until = mode, version, 0, 0.0
        self._encoder = ctypes.c_void_p(opus.opus_encoder_create(RATE, 1, VOIP, None))
        self._decoder = ctypes.c_void_p(opus.opus_decoder_create(RATE, 1, None))
        headers = {"Authorization": f"Bearer {websocket['token']}", "Protocol-Version": str(version)}
        self.socket = connect(websocket["url"], additional_headers=headers, proxy=None, compression=None, legacy=True)
        before_hello()
        with suppress(ConnectionClosed):
            self.send(type="hello", version=1, transport="websocket", audio_params={"format": "opus"})
        threading.Thread(target=self._listen, daemon=True).start()
        wait_for(lambda: self.closed or self.frames(type="hello", transport="websocket"), "the server's hello")

    def send(self, **frame: Any) -> None:
        self.socket.send(json.dumps(frame))

    def frames(self, **fields: Any) -> list[dict[str, Any]]:
        return [it for it in self.received if it.items() >= fields.items()]

    def frame(self, **fields: Any) -> dict[str, Any]:
        return wait_for(lambda: self.frames(**fields), f"{fields}")[0]

    def packets(self, samples: bytes) -> list[bytes]:
        """Encoded, each with its header."""
        packets, buffer = [], ctypes.create_string_buffer(1500)
        for start in range(0, len(samples), 2 * SAMPLES):
            frame = samples[start : start + 2 * SAMPLES].ljust(2 * SAMPLES, b"\0")
            size = opus.opus_encode(self._encoder, frame, SAMPLES, buffer, len(buffer))
            header = {1: b"", 2: struct.pack(">HHIII", 2, 0, 0, 0, size), 3: struct.pack(">BBH", 0, 0, size)}
            packets.append(header[self._version] + buffer.raw[:size])
        return packets

    def record(self, samples: bytes) -> None:
        """With the button held, or else followed by a pause."""
        self.send(type="listen", state="start", mode=self._mode)
        for packet in self.packets(samples + silence(0.1 if self._mode == "manual" else 1.2)):
            self.socket.send(packet)
        if self._mode == "manual":
            self.send(type="listen", state="stop")

    def begin_to_hear(self) -> str:
        """The next sentence, as soon as it is on the display."""
        sentences = wait_for(lambda: self.frames(state="sentence_start")[self._heard :], "a sentence")
        self._heard += 1
        return sentences[0]["text"]

    def hear(self) -> str:
        """The next sentence, once it has been played."""
        text = self.begin_to_hear()
        wait_for(lambda: not self.is_speaking or self.frames(state="sentence_start")[self._heard :], "its end")
        assert not self.faults
        return text

    def describe(self) -> str:
        return "\n".join(json.dumps(frame)[:300] for frame in self.received)

    def close(self) -> None:
        self.socket.close()

    def _listen(self) -> None:
        with suppress(ConnectionClosed):
            for frame in self.socket:
                self._play(frame) if isinstance(frame, bytes) else self._apply(json.loads(frame))
        self.closed = self.socket.close_code or 1006

    def _apply(self, frame: dict[str, Any]) -> None:
        if frame["type"] == "tts" and frame["state"] == "start":
            self.is_speaking, self.played = True, b""
        if frame["type"] == "tts" and frame["state"] == "stop":
            self.is_speaking, self._busy_until = False, 0.0
        self.received.append(frame)

    def _play(self, frame: bytes) -> None:
        packet, buffer = frame[HEADER_SIZES[self._version] :], ctypes.create_string_buffer(4 * SAMPLES)
        count = opus.opus_decode(self._decoder, packet, len(packet), buffer, 2 * SAMPLES, 0)
        self._busy_until = max(self._busy_until, time.monotonic()) + PACKET
        if not self.is_speaking or not 0 < count <= SAMPLES or self._busy_until > time.monotonic() + QUEUE:
            self.faults.append(f"dropped a packet of {count} samples")
        self.played += buffer.raw[: 2 * count]


class Firmware:
    """A box from its power switch on: what it stores, what its screen shows, and which server gets its microphone.

    It leaves out the pauses between failed checks, which add up to 85 minutes unless its button is pressed.
    """

    def __init__(self, ota_url: str, mqtt_endpoint: str = "") -> None:
        self.ota_url = ota_url
        self.stored: dict[str, dict[str, Any]] = {"mqtt": {"endpoint": mqtt_endpoint}, "websocket": {}}
        self.protocol = ""
        self.screen: list[str] = []
        # The MQTT servers that it would have talked to. It dials none.
        self.heard_by: list[str] = []

    def power_on(self) -> None:
        self.screen, answer, failures = [], {}, 0
        for _ in range(4 * MOST_FAILED_CHECKS):
            try:
                answer = boot(self.ota_url, **{"Activation-Version": "1"})
            except OSError as error:
                if (failures := failures + 1) == MOST_FAILED_CHECKS:
                    break
                # The shortest code leaves the most room for the URL.
                code = error.code if isinstance(error, HTTPError) else 1
                self.screen.append(f"code={code}, url={self.ota_url}"[:LONGEST_ALERT])
                continue
            failures = 0
            for name, settings in self.stored.items():
                settings |= answer.get(name, {})
            if "activation" not in answer:
                break
            boot(f"{self.ota_url}/activate", b"{}")
        else:
            raise AssertionError("the box never finishes its boot")
        self.protocol = "websocket" if "websocket" in answer and "mqtt" not in answer else "mqtt"

    def wake(self, **options: Any) -> Xiaozhi | None:
        if self.protocol == "websocket":
            return Xiaozhi(self.stored["websocket"], **options)
        if endpoint := self.stored["mqtt"]["endpoint"]:
            self.heard_by.append(endpoint)
        else:
            self.screen.append("server not found")
        return None
