"""espeak-ng speaks and whisper.cpp listens, as `clv voice setup` leaves them. One test, as each takes every core."""

import os
import time
from base64 import b64decode

import pytest
from harness.hermes import recording
from harness.sound import decoded, encoded, said, seconds, silence
from harness.waiting import wait_for


@pytest.fixture
def machine(fresh):
    (fresh.home.bin / "whisper-cli").symlink_to(os.environ["WHISPER_BIN"])
    assert "Voice is on" in fresh.clv.run("voice", "setup", "--model", os.environ["WHISPER_MODEL"]).stdout
    fresh.clv.start()
    return fresh


def test_only_a_spoken_yes_allows(machine, session, new_box):
    yes, no = said("Yes"), said("No")
    on_a_box(new_box(), session, yes, no)
    on_hermes(machine.hermes(audio_out=["audio/ogg"]), session, yes, no)


def on_a_box(box, session, yes, no):
    hook = session.ask_to_run("yes")
    box.hear()
    own_question = box.played
    box.record(silence(2))
    box.record(own_question)
    wait_for(lambda: len(box.frames(type="tts", state="stop")) == 2, "the echo to be dropped")
    assert "answer" in box.frame(type="stt")["text"]
    box.record(no)
    assert (box.hear(), hook.behavior()) == ("Denied.", "deny")

    hook = session.ask_to_run("make")
    box.hear()
    box.record(yes)
    assert (box.hear(), hook.behavior()) == ("Allowed.", "allow")
    box.close()


def on_hermes(specs, session, yes, no):
    def play():
        push = wait_for(lambda: [it for it in specs.received if it["type"] == "push" and it not in played], "a push")[0]
        played.append(push)
        specs.hear()
        sound = decoded(b64decode(specs.frame(type="audio", ref=push["id"])["data"]))
        time.sleep(seconds(sound))
        return sound

    def say(sound, turn):
        audio = recording(encoded(sound, "webm"), "audio/webm")
        time.sleep(seconds(sound))
        specs.send(type="query", id=turn, audio=audio, speak=False)

    played = []
    hook = session.ask_to_run("make")
    play()
    say(yes, "yes")
    assert (specs.hear(), hook.behavior()) == ("Allowed.", "allow")

    hook = session.ask_to_run("make")
    play()
    say(no, "no")
    assert (specs.hear(), hook.behavior()) == ("Denied.", "deny")

    hook = session.ask_to_run("yes")
    say(play(), "echo")
    assert specs.hear() == "That may have been my own voice, so I ignored it."
    say(silence(1), "silence")
    assert specs.frame(type="error", turn="silence")["message"] == "I heard no words."
    assert hook.is_waiting()
