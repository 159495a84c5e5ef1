"""Sound as 16-bit mono samples, and a mock of OpenAI's audio API."""

import io
import json
import math
import random
import subprocess
import tempfile
import threading
import wave
from array import array
from collections import deque
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

RATE = 16_000


def silence(seconds: float) -> bytes:
    return bytes(2 * int(RATE * seconds))


def noise(seconds: float, amplitude: int = 6000) -> bytes:
    source = random.Random(1)
    return array("h", (source.randint(-amplitude, amplitude) for _ in range(int(RATE * seconds)))).tobytes()


def syllable(seconds: float = 0.3) -> bytes:
    """A tone that swells and fades, which is enough to pass for speech with a mock."""
    count = int(RATE * seconds)
    wave_at = (12_000 * math.sin(math.pi * at / count) ** 2 * math.sin(at * 0.1) for at in range(count))
    return array("h", map(int, wave_at)).tobytes()


def said(words: str) -> bytes:
    return decoded(subprocess.run(["espeak-ng", "--stdout", words], capture_output=True, check=True).stdout)


def decoded(audio: bytes) -> bytes:
    command = ["ffmpeg", "-v", "error", "-i", "-", "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
    return subprocess.run(command, input=audio, capture_output=True, check=True).stdout


def encoded(samples: bytes, extension: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"sound.{extension}")
        subprocess.run(["ffmpeg", "-v", "error", "-i", "-", file], input=wav(samples), check=True)
        return file.read_bytes()


def wav(samples: bytes) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()


def seconds(samples: bytes) -> float:
    return len(samples) / 2 / RATE


class SpeechServer:
    """Hears the next of `transcripts` in any recording, and says everything as `speech`."""

    def __init__(self) -> None:
        self.transcripts: deque[str] = deque()
        self.speech = wav(syllable())
        self.status = 200
        self.recordings: list[bytes] = []
        self.spoken: list[str] = []
        self.keys: set[str | None] = set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def config(self) -> str:
        endpoint = f'{{ engine = "endpoint", url = "{self.url}", model = "m" }}'
        return f"[voice]\nlisten = {endpoint}\nspeak = {endpoint}\n"

    def describe(self) -> str:
        return f"{len(self.recordings)} recordings; spoke {self.spoken}"

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        mock, body = self.server.mock, self.rfile.read(int(self.headers["content-length"]))
        mock.keys.add(self.headers["authorization"])
        if self.path == "/v1/audio/speech":
            mock.spoken.append(json.loads(body)["input"])
            answer = mock.speech
        else:
            assert self.path == "/v1/audio/transcriptions"
            form = message_from_bytes(f"content-type: {self.headers['content-type']}\r\n\r\n".encode() + body)
            file = next(part for part in form.get_payload() if part.get_filename())
            with wave.open(io.BytesIO(file.get_payload(decode=True))) as reader:
                assert reader.getparams()[:3] == (1, 2, RATE)
                mock.recordings.append(reader.readframes(reader.getnframes()))
            answer = json.dumps({"text": mock.transcripts.popleft()}).encode()
        self.send_response(mock.status)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)
