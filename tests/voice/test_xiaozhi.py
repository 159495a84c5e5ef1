"""A simulated xiaozhi box, with real Opus both ways."""

import threading
import time
from types import SimpleNamespace
from urllib.error import HTTPError

import pytest
from harness.calls import question
from harness.dial import stop_answering_pings
from harness.model import bash, text
from harness.sound import noise, seconds, silence, syllable, wav
from harness.waiting import wait_for
from harness.xiaozhi import Xiaozhi, boot


@pytest.fixture
def say(server):
    def say(box, words):
        server.transcripts.append(words)
        box.record(silence(0.3) + syllable())
        return box.hear()

    return say


@pytest.mark.parametrize(("mode", "version"), [("manual", 1), ("auto", 2), ("realtime", 3)])
def test_a_prompt_is_spelled_out_and_answered(new_box, session, server, say, mode, version):
    box = new_box(mode, version)
    for words, reply, behavior in [("Yes.", "Allowed.", "allow"), ("No.", "Denied.", "deny")]:
        hook = session.ask_to_run("rm -rf ./out | tee log")
        assert box.hear().startswith("shop wants to run: rm -rf ./out | tee log")
        assert "rm, dash r f, space, dot slash out, space, pipe, space, tee, log" in server.spoken[-1]
        assert 0.3 <= seconds(box.played) < 0.5
        assert say(box, words) == reply
        assert hook.behavior() == behavior
        box.frame(type="stt", text=words)


def test_a_question_is_answered_by_number(new_box, session, say):
    box, hook = new_box(), session.ask_for("AskUserQuestion", questions=[question("Drink?", "Tea", "Coffee")])
    assert box.hear() == "shop asks: Drink? 1: Tea. 2: Coffee. Which one?"
    assert say(box, "The second one.") == "Answered."
    assert hook.decision()["updatedInput"]["answers"] == {"Drink?": "Coffee"}


def test_a_follow_up_reaches_claude_code_and_its_reply_is_spoken(new_box, model, terminal, say):
    terminal.wait_until_idle()
    model.script([text("**Hello** there.")])
    assert say(new_box("auto"), "Say hello.") == "Hello there."
    assert model.times_heard("Say hello.") > 0


def test_queued_messages_play_on_connecting_and_a_stopped_one_comes_again(clv, new_box, server):
    server.speech = wav(syllable(3.5))
    clv.run("notify", "The build has ended")
    box = new_box()
    assert box.begin_to_hear() == "The build has ended"
    wait_for(lambda: box.played, "its first sound")
    box.send(type="abort")
    box.frame(type="tts", state="stop")
    box = new_box()
    assert box.hear() == "The build has ended"
    assert seconds(box.played) >= 3.5
    box.close()
    server.speech = wav(syllable())
    clv.run("notify", "The next one")
    assert new_box().hear() == "The next one"


def test_a_message_that_played_to_a_box_out_of_range_comes_again(clv, new_box, server):
    server.speech = wav(syllable())
    box = new_box()
    stop_answering_pings(box.socket)
    clv.run("notify", "Tea")
    assert box.hear() == "Tea"
    assert new_box().hear() == "Tea"
    wait_for(lambda: not clv.report("notify", "--list"), "its delivery")


def test_a_yes_that_cuts_the_prompt_short_decides_nothing(new_box, session, server, say):
    server.speech = wav(syllable(20))
    box, hook = new_box(), session.ask_to_run("make deploy")
    box.begin_to_hear()
    wait_for(lambda: seconds(box.played) > 2, "its beginning")
    server.speech = wav(syllable())
    assert say(box, "Yes.").startswith("Nothing was decided. shop wants to run: make deploy")
    assert say(box, "Okay.").startswith("I need a clear yes. shop wants")
    assert hook.is_waiting()


def test_silence_noise_and_its_own_voice_leave_the_prompt_to_be_answered(new_box, session, server, say):
    box, hook = new_box("auto"), session.ask_to_run("yes")
    box.hear()
    box.record(silence(1) + noise(2))
    server.transcripts.append("(door closes)")
    box.record(syllable())
    wait_for(lambda: not server.transcripts, "the recording")
    for echo in ["Shop once to run, yes. What is your answer?", "Your answer?", "What is your answer? Yes."]:
        ignored(box, server, echo)
    assert hook.is_waiting()
    assert say(box, "Yes.") == "Allowed."
    ignored(box, server, "Allowed.")
    assert len(server.recordings) == 6


def ignored(box, server, echo):
    stops, sentences = len(box.frames(state="stop")), box.frames(state="sentence_start")
    server.transcripts.append(echo)
    box.record(syllable())
    wait_for(lambda: len(box.frames(state="stop")) > stops, "leave to listen again")
    assert box.frames(state="sentence_start") == sentences


def test_words_that_follow_a_pause_belong_to_those_before_it(new_box, session, server):
    box, hook, went_on = new_box("auto"), session.ask_to_run("ls"), threading.Event()
    server.transcripts = SimpleNamespace(popleft=lambda: went_on.wait(30) and "No.")
    box.hear()
    box.record(silence(0.3) + syllable())
    wait_for(lambda: server.recordings, "the first words")
    for packet in box.packets(syllable() + silence(1.2)):
        box.socket.send(packet)
    wait_for(lambda: server.recordings[1:], "all the words")
    went_on.set()
    assert (box.hear(), hook.behavior()) == ("Denied.", "deny")
    assert seconds(server.recordings[1]) > 2.5
    assert len(box.frames(type="stt")) == 1


def test_what_may_be_the_end_of_a_refusal_allows_nothing(new_box, session, server, say):
    box, hook = new_box(), session.ask_to_run("ls")
    box.hear()
    server.transcripts.append("Do it.")
    box.record(syllable())
    assert box.hear().startswith("I need a clear yes.")
    assert (say(box, "Do it."), hook.behavior()) == ("Allowed.", "allow")


def test_a_press_that_stops_one_message_is_not_spoken_over_by_the_next(clv, new_box, server):
    server.speech = wav(syllable(20))
    clv.run("notify", "One")
    clv.run("notify", "Two")
    box = new_box()
    wait_for(lambda: box.played, "its first sound")
    box.send(type="abort")
    box.send(type="listen", state="start", mode="manual")
    # No sound follows, as from a box whose recording we have cut off.
    assert box.frame(state="sentence_start", text="Two")
    assert len(box.frames(type="tts", state="stop")) == 1


def test_a_press_without_words_is_told_so(new_box):
    box = new_box()
    box.record(silence(0.5))
    assert box.frame(type="alert")["message"] == "I heard no words."


def test_a_stopped_prompt_is_put_again_when_a_follow_up_waits_on_it(new_box, terminal, server, say):
    server.speech = wav(syllable(20))
    box = new_box()
    terminal.ask([bash("touch made")])
    assert "touch made" in box.begin_to_hear()
    wait_for(lambda: box.played, "its first sound")
    server.speech = wav(syllable())
    assert "touch made" in say(box, "What are you doing?")


def test_what_was_not_heard_whole_cannot_be_allowed(new_box, session, server, say):
    box, hook = new_box(), session.ask_to_run("true;" * 55)
    assert box.hear().startswith("Too long to allow here")
    assert say(box, "Yes.").startswith("Too long to allow here")
    assert say(box, "No.") == "Denied."
    assert hook.behavior() == "deny"

    server.speech = b"not a sound"
    hook = session.ask_to_run("ls")
    box.hear()
    assert box.frame(type="alert")["message"].startswith("Voice failed")
    time.sleep(1.1)  # After which a yes would count.
    assert say(box, "Yes.").startswith("Nothing was decided.")
    assert hook.is_waiting()


def test_a_prompt_that_closes_falls_silent_and_its_yes_goes_nowhere(new_box, session, server, say):
    server.speech = wav(syllable(40))
    box, hook = new_box(), session.ask_to_run("ls")
    box.begin_to_hear()
    wait_for(lambda: box.played, "its first sound")
    hook.close()
    box.frame(type="tts", state="stop")
    assert seconds(box.played) < 20
    server.speech = wav(syllable())
    assert say(box, "Yes.") == "That is no longer open."


def test_boot_names_the_address_that_was_dialled(machine, clv):
    url = clv.pair("box", "--app", "xiaozhi")
    answer = boot(f"{url}/", Host="box.example:8443", **{"X-Forwarded-Proto": "https"})
    token = url.rsplit("/", 1)[1]
    assert answer["websocket"] == {"url": "wss://box.example:8443/xiaozhi", "token": token, "version": 1}
    assert answer["firmware"]["version"] == "2.0.4"
    assert abs(answer["server_time"]["timestamp"] / 1000 - time.time()) < 60
    assert answer.keys() == {"websocket", "server_time", "firmware"}

    other = clv.report("pair", "specs", "--app", "hermes")["token"]
    for address, body, status in [
        (url.replace(token, other), b"{}", 401),
        (url, b"[]", 400),
        (url, b" " * 70_000, 413),
    ]:
        with pytest.raises(HTTPError, match=str(status)):
            boot(address, body)
    assert token not in clv.describe() + clv.run("doctor", check=False).stdout


def test_a_wrong_or_revoked_token_is_closed_on(clv, new_box):
    assert new_box(token="0" * 32).closed == 4401
    box = new_box()
    clv.run("revoke", "box")
    assert wait_for(lambda: box.closed, "the close") == 4401


def test_too_much_is_refused_and_never_cut_to_size(new_box, server):
    box = new_box()
    box.record(syllable() + noise(1, 50) * 61)
    assert "60 s" in box.frame(type="alert")["message"]
    assert server.recordings == []
    box.socket.send(b"x" * 70_000)
    wait_for(lambda: box.closed, "the close")


def test_without_voice_the_box_is_told_why(fresh):
    fresh.clv.start()
    box = fresh.adopt(Xiaozhi(boot(fresh.clv.pair("box", "--app", "xiaozhi"))["websocket"]))
    assert "clv voice setup" in box.frame(type="alert")["message"]
    assert box.is_speaking  # Or else it would clear its display.
    assert "a xiaozhi box must listen and speak" in fresh.clv.run("doctor", check=False).stdout


def test_without_ffmpeg_an_open_microphone_is_told_once(fresh, server):
    fresh.clv.configure(server.config() + 'ffmpeg = "/nonexistent/ffmpeg"')
    fresh.clv.start()
    box = fresh.adopt(Xiaozhi(boot(fresh.clv.pair("box", "--app", "xiaozhi"))["websocket"]))
    box.send(type="listen", state="start", mode="realtime")
    assert wait_for(lambda: box.closed, "the close") == 1000
    assert ["cannot run" in alert["message"] for alert in box.frames(type="alert")] == [True]
