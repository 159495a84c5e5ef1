"""The benchmark's voice rows, as pairs of a time and its floor in ms. `scripts/bench` runs it, not the test suite.

Each runs from the end of speech to the hook's exit. Its floor is the other programs alone, on the same recording.
"""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from harness.hermes import recording
from harness.sound import RATE, encoded, said, seconds, silence, wav

FAST_RECOGNISER = "#!/bin/sh\ncat >/dev/null\necho Yes\n"


def timed(action):
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


@pytest.fixture
def recogniser(fresh, request):
    if "whisper" in request.node.name:
        return os.environ["WHISPER_BIN"]
    (program := fresh.home.bin / "whisper-cli").write_text(FAST_RECOGNISER)
    program.chmod(0o755)
    return program


@pytest.fixture
def machine(fresh, server, recogniser):
    listen = f'{{ engine = "whisper", program = "{recogniser}", model = "{os.environ["WHISPER_MODEL"]}" }}'
    fresh.clv.configure(
        f'[voice]\nlisten = {listen}\nspeak = {{ engine = "endpoint", url = "{server.url}", model = "m" }}'
    )
    fresh.clv.start()
    return fresh


@pytest.fixture
def measure(session, recogniser, request):
    options = ["-m", os.environ["WHISPER_MODEL"], "-nt", "-np", "-ac", "768", "-f", "-", "-otxt", "-of", "-"]

    def measure(device, speak, converted=None):
        def alone():
            if converted:
                command = ["ffmpeg", "-i", "-", "-ar", str(RATE), "-f", "s16le", "-"]
                subprocess.run(command, input=converted, capture_output=True, check=True)
            subprocess.run([recogniser, *options], input=yes_file, capture_output=True, check=True)

        def pair():
            hook = session.ask_to_run("make")
            device.hear()
            spoke_at = time.perf_counter()
            end_speech = speak()
            idle_time = time.perf_counter() - spoke_at
            took = timed(lambda: (end_speech(), hook.wait_for_reply()))
            assert (hook.behavior(), device.hear()) == ("allow", "Allowed.")
            time.sleep(idle_time)  # A program starts more slowly on a machine that was idle.
            return took, timed(alone)

        pairs = [pair() for _ in range(6 if "whisper" in request.node.name else 12)]
        Path(os.environ["BENCH_TIMES"]).write_text(json.dumps(pairs[1:]))

    yes_file = wav(said("Yes"))
    return measure


@pytest.mark.parametrize("row", ["hermes_pcm", "hermes_webm", "hermes_whisper"])
def test_hermes(machine, measure, row):
    specs, yes = machine.hermes(), said("Yes")
    webm = encoded(yes, "webm") if "webm" in row else None
    audio = recording(webm, "audio/webm") if webm else recording(yes)

    def speak():
        time.sleep(1.2 + seconds(yes))
        return lambda: specs.send(type="query", audio=audio)

    measure(specs, speak, webm)


def test_xiaozhi(new_box, measure):
    box = new_box()
    packets = box.packets(said("Yes") + silence(0.1))

    def speak():
        box.send(type="listen", state="start", mode="manual")
        for packet in packets:
            time.sleep(0.06)
            box.socket.send(packet)
        return lambda: box.send(type="listen", state="stop")

    measure(box, speak)
