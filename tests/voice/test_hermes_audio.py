"""Recordings from Hermes clients, and our voice for them."""

import json
import threading
import time
from base64 import b64decode
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from harness.hermes import recording
from harness.sound import decoded, encoded, noise, seconds, silence, syllable, wav
from harness.waiting import wait_for


def test_every_format_is_heard_and_leaves_no_file(machine, home, server):
    specs, sound = machine.hermes(), silence(0.4) + syllable(0.6)
    assert {"audio_in", "audio_out"} <= set(specs.frame(type="hello_ack")["server"]["features"])
    files = {"wav": "wav", "ogg": "opus", "mpeg": "mp3", "mp4": "m4a", "webm": "webm", "flac": "flac"}
    recordings = [recording(encoded(sound, extension), f"audio/{kind}") for kind, extension in files.items()]
    for number, audio in enumerate(
        [*recordings, recording(sound), recording(sound[: len(sound) // 2]) | {"rate": 8000}]
    ):
        server.transcripts.append("Status.")
        specs.send(type="query", id=f"q{number}", text="", audio=audio)
        assert specs.frame(type="transcript", turn=f"q{number}")["text"] == "Status."
        assert specs.hear() == "No Claude Code session is running."
        assert seconds(server.recordings[number]) == pytest.approx(1, abs=0.1)
    assert list((home.root / "tmp").iterdir()) == []


def test_a_bad_recording_gets_an_error_and_reaches_no_recogniser(machine, home, server):
    specs, secret = machine.hermes(), home.root / "secret.wav"
    secret.write_bytes(wav(syllable()))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{secret}\n#EXT-X-ENDLIST\n"
    cases = [
        (recording(silence(2)), "I heard no words"),
        (recording(noise(2)), "I heard no words"),
        (recording(b""), "I heard no words"),
        (recording(syllable() + silence(60)), "may last 60 s"),
        (recording(encoded(syllable() + silence(600), "flac"), "audio/flac"), "may last 60 s"),
        (recording(b"text", "audio/wav"), "is not WAV"),
        (recording(playlist.encode(), "audio/mpeg"), "is not WAV"),
        (recording(syllable()) | {"rate": 1}, "is not WAV"),
        ({"data": "?", "mime": "audio/wav"}, "not base64"),
    ]
    for number, (audio, why) in enumerate(cases):
        specs.send(type="query", id=f"q{number}", audio=audio)
        assert why in specs.frame(type="error", turn=f"q{number}")["message"]
    assert server.recordings == []


@pytest.mark.parametrize(("mime", "magic"), [("audio/mpeg", b"ID3"), ("audio/ogg", b"OggS"), ("audio/wav", b"RIFF")])
def test_a_text_is_followed_by_its_audio_unless_declined(machine, clv, server, mime, magic):
    specs = machine.hermes(audio_out=["audio/aac", mime])
    specs.send(type="query", id="quiet", text="status", speak=False)
    specs.frame(type="response", turn="quiet")
    clv.run("notify", "Done [[volm 0]]")
    audio = specs.frame(type="audio")
    assert (audio["ref"], audio["mime"]) == (specs.frame(type="push")["id"], mime)
    assert b64decode(audio["data"]).startswith(magic)
    assert seconds(decoded(b64decode(audio["data"]))) == pytest.approx(0.3, abs=0.1)
    assert server.spoken == ["Done ((volm 0))."]


def test_a_yes_counts_only_if_it_began_after_our_voice_ended(machine, session, server):
    server.speech = wav(syllable(10))
    specs, hook = machine.hermes(audio_out=["audio/wav"]), session.ask_to_run("ls")
    specs.hear()
    specs.frame(type="audio")
    time.sleep(1.5)  # Long enough after a text.
    server.transcripts.append("Yes.")
    specs.send(type="query", id="early", audio=recording(syllable()), speak=False)
    assert specs.hear().startswith("Nothing was decided.")

    time.sleep(1.5)
    server.transcripts.append("Yes.")
    specs.send(type="query", id="old", audio=recording(syllable() + silence(30)), speak=False)
    assert specs.hear().startswith("Nothing was decided.")
    assert hook.is_waiting()


def test_beside_a_screen_only_words_that_we_do_not_say_may_cut_our_voice_short(machine, session, server):
    server.speech = wav(syllable(30))
    specs, hook = machine.hermes(display=True, audio_out=["audio/ogg"]), session.ask_to_run("echo yes")
    specs.frame(type="audio")
    time.sleep(1.5)  # Long enough after a text.
    server.transcripts.append("Yes.")
    specs.send(type="query", id="echo", audio=recording(syllable()))
    assert "my own voice" in specs.frame(type="response", turn="echo")["text"]
    assert hook.is_waiting()


def test_a_yes_that_was_overtaken_is_no_follow_up(machine, clv, session, server):
    specs, hook, overtaken = machine.hermes(), session.ask_to_run("ls"), threading.Event()
    server.transcripts = SimpleNamespace(popleft=lambda: overtaken.wait(30) and "Yes.")
    specs.hear()
    specs.send(type="query", id="late", audio=recording(syllable()))
    wait_for(lambda: server.recordings, "the recording")
    hook.close()
    wait_for(lambda: not clv.report("status")["prompts"], "the prompt to close")
    clv.run("notify", "Shall I delete the rest?")
    specs.hear()
    overtaken.set()
    assert specs.hear() == "That is no longer open."


def test_the_http_route_takes_and_gives_audio(clv, session, server):
    url = clv.pair("watch", "--app", "hermes").replace("ws", "http", 1).replace("/voice", "/turn")

    def turn(words, **capabilities):
        server.transcripts.append(words)
        body = {
            "audio": recording(silence(0.3) + syllable()),
            "capabilities": {"audio_out": ["audio/wav"], **capabilities},
        }
        with build_opener(ProxyHandler({})).open(Request(url, json.dumps(body).encode())) as response:
            return json.load(response)

    hook = session.ask_to_run("ls -R")
    wait_for(lambda: clv.report("status")["prompts"], "the prompt")
    answer = turn("Status")
    assert (answer["transcript"], answer["audio"]["mime"]) == ("Status", "audio/wav")
    assert server.spoken == ["shop wants to run: ls, dash capital R. What is your answer?"]
    time.sleep(0.8)  # To play it, and to say the answer.
    assert turn("Yes")["text"] == "Allowed."
    assert hook.behavior() == "allow"

    server.speech, hook = wav(syllable(20)), session.ask_to_run("echo yes")
    wait_for(lambda: clv.report("status")["prompts"], "the prompt")
    turn("Status", display=True)
    time.sleep(1.5)  # Long enough after a text.
    assert "my own voice" in turn("Yes", display=True)["text"]
    assert hook.is_waiting()


def test_without_voice_none_is_advertised(fresh):
    fresh.clv.start()
    specs = fresh.hermes(audio_out=["audio/wav"])
    assert not [it for it in specs.frame(type="hello_ack")["server"]["features"] if "audio" in it]
    specs.send(type="query", id="q", audio=recording(syllable()))
    assert "clv voice setup" in specs.frame(type="error", turn="q")["message"]
    assert "voice" not in fresh.client().wait_for_message("ready")


def test_no_other_user_can_open_what_we_speak(fresh):
    speaker, mode = fresh.home.bin / "speaker", fresh.home.root / "mode"
    speaker.write_text(f'#!/bin/sh\nfor file; do :; done\nls -ld "${{file%/*}}" >{mode}\n')
    speaker.chmod(0o755)
    fresh.clv.configure(f'[voice]\nspeak = {{ engine = "espeak", program = "{speaker}" }}\n')
    fresh.clv.start()
    fresh.hermes(audio_out=["audio/wav"]).send(type="query", id="q", text="status")
    assert wait_for(lambda: mode.exists() and mode.read_text(), "the speaker").startswith("drwx------")
