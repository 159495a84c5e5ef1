"""The Even Realities G2 app against the real daemon. `tests/g2` runs it in the official simulator."""

import json
import re
from pathlib import Path

import app_scenes as scenes
import pytest
from g2_driver import G2
from harness.files import serving
from harness.sound import SpeechServer, silence, syllable
from harness.waiting import wait_for
from playwright.sync_api import expect

SPEECH = silence(0.2) + syllable() + silence(0.2)


@pytest.fixture
def speech(machine, clv):
    """Name it before the other fixtures, as it restarts the daemon."""
    server = machine.adopt(SpeechServer())
    clv.kill()
    clv.configure(server.config())
    clv.start()
    return server


@pytest.fixture
def link(clv):
    return clv.pair("specs", "--app", "g2")


@pytest.fixture
def g2(new_page, link, session):
    glasses = G2(new_page(), link)
    glasses.sees("Idle · shop")
    yield glasses
    print(glasses.describe())


@pytest.fixture
def packed(home, link):
    """What `scripts/pack-g2` hands to Even's packer, for which a stand-in keeps it: its address, and its manifest."""
    (npx := home.bin / "npx").write_text('#!/bin/sh\ncp -R "$6" "$7" "$HOME"')
    npx.chmod(0o755)
    home.run(Path(__file__).parents[2] / "scripts/pack-g2", link)
    with serving(home.path / "app") as address:
        yield address, json.loads((home.path / "app.json").read_text())


def test_always_has_its_rule_in_view_and_a_plan_takes_a_mode(g2, session):
    hook = scenes.command(session)
    assert g2.sees("Run a command")["body"].startswith("git push origin fix/rounding\n“Publish")
    g2.choose("Always…")
    assert g2.lens()["body"] == "Bash(git push *)"
    assert hook.is_waiting()
    g2.choose("Always allow")
    assert hook.decision()["updatedPermissions"][0]["rules"][0]["ruleContent"] == "git push *"
    g2.sees("Always allowed")

    hook = scenes.plan(session)
    g2.sees("Approve a plan", 300)
    g2.choose("More…", "Approve: Accept edits")
    assert hook.decision()["updatedPermissions"][0]["mode"] == "acceptEdits"


def test_no_stray_gesture_allows(g2, session):
    hook = session.ask_to_run("make clean")
    g2.sees("make clean")
    g2.touch("down")
    g2.do("tap", "tap")
    assert "▶" not in g2.text()

    g2.select("Allow")
    for burst in (
        ["tap"],
        ["tap", "tap"],
        ["tap", "tap", "tap"],
        ["long_press"],
        ["unknown"],
        ["unknown_by_its_protobuf_name"],
    ):
        g2.touch(*burst)
        g2.pass_time(700)
        assert "▶ Allow" in g2.text(), burst
    for burst in (["long_press", "tap"], ["tap", "long_press"], ["tap", "ring_tap"]):
        g2.touch(*burst)
        g2.pass_time(700)
        assert "▶ Allow" in g2.text(), burst
    g2.touch("tap", "double_tap")
    g2.pass_time(700)
    g2.sees("1 waiting")

    g2.do("double_tap")
    g2.choose("Run a command")
    for lapse in (lambda: g2.pass_time(16_000), lambda: g2.touch("menu")):
        g2.select("Allow")
        lapse()
        g2.do("tap")
        assert "▶" not in g2.text()
    g2.choose("Deny")
    assert hook.behavior() == "deny"


def test_a_locked_phone_keeps_no_tap_and_no_selection_for_later(g2, session):
    hook = session.ask_to_run("make clean")
    g2.sees("make clean")
    g2.select("Allow")
    g2.pass_time(650)
    g2.touch("tap")
    g2.sleep(5000)
    g2.pass_time(700)
    assert "▶ Allow" in g2.text()

    g2.sleep(60_000)
    g2.do("tap")
    assert "▶" not in g2.text()
    assert "Sending" not in g2.text()

    g2.select("Allow")
    g2.pass_time(650)
    g2.touch("ring_tap")
    g2.pass_time(360)
    assert hook.behavior() == "allow"


def test_a_tap_for_one_prompt_does_not_allow_the_next(g2, session):
    first = session.ask_to_run("ls")
    g2.sees("ls")
    second = session.ask_to_run("rm -rf build")
    g2.sees("1 more")
    g2.select("Allow")
    first.close()
    g2.sees("Settled at the desk")
    g2.do("tap")
    g2.sees("rm -rf build", 100)
    g2.touch("down", "tap")
    g2.do("tap")
    g2.choose("Deny")
    assert second.behavior() == "deny"


def test_allow_comes_only_after_every_page_was_drawn(g2, session):
    command = "echo " + " ".join(f"word{number}" for number in range(130)) + " && rm -rf ~"
    hook = session.ask_to_run(command)
    g2.sees("1/3")
    g2.refuse_to_draw("word80")
    g2.do("down", "down", "down", "tap")
    assert "1/3" in g2.text()
    g2.refuse_to_draw(None)
    g2.sees("2/3", 500)
    g2.do("up")
    assert g2.read_all() == command
    g2.choose("Allow")
    assert hook.behavior() == "allow"


def test_nothing_is_lost_from_a_command_or_a_diff(g2, session):
    command = f"echo `id` ✓ Ĝ ‘é’ 漢字 ¶\u202e\n\tcat {'ï' * 700}{' ' * 200}/{'W' * 80}"
    hook = session.ask_to_run(command)
    g2.sees("Run a command")
    assert g2.read_all() == (
        "echo <backtick>id<backtick> <U+2713> <U+011C> <U+2018>é<U+2019> 漢字 <U+00B6><U+202E>¶\n»"
        + command.split("\t")[1]
    )
    hook.close()
    scenes.edit(session)
    g2.sees("Edit a file", 300)
    assert "-  return sum * (1 + TAX);\n+  const tax" in g2.read_all()


def test_what_is_too_long_can_only_be_denied(g2, session):
    for content in ("line\n" * 60, "x" * 3_000_000):
        hook = session.ask_for("Write", file_path=str(session.project / "big.txt"), content=content)
        wait_for(lambda: g2.pass_time(100) or "Swipe" in g2.sees("Too long")["footer"], "its choices")
        assert g2.lens()["footer"].split() == ["Swipe", "↓", "Deny", "More…"]
        g2.choose("More…")
        assert re.split(r"\s{2,}", g2.lens()["body"].strip()) == ["Leave to the terminal", "Deny and stop the turn"]
        g2.do("double_tap")
        g2.choose("Deny")
        assert hook.behavior() == "deny"
        g2.sees("· shop\n \nDouble tap", 300)


def test_questions(g2, session):
    hook = scenes.questions(session)
    assert "SQLite: One file, nothing to run" in g2.sees("Storage 1/2")["body"]
    assert "Say an answer" not in g2.text()
    g2.choose("Postgres", "□ Title", "□ Tags", "Done")
    assert list(hook.decision()["updatedInput"]["answers"].values()) == ["Postgres", "Title, Tags"]


def test_live_text_sessions_and_a_dropped_connection(g2, machine, session, clv, link, console):
    console.allow("WebSocket")
    session.say("\n".join(f"Step {number} ✓" for number in range(12)))
    assert g2.sees("Step 11 √")["body"].startswith("Step 4")
    g2.do("up")
    assert g2.lens()["body"].startswith("Step 0")
    machine.stand_in("wiki").say("From the wiki")
    g2.do("double_tap")
    g2.sees("wiki")
    g2.choose("wiki")
    g2.sees("From the wiki")

    clv.freeze()
    g2.sees("Reconnecting", 4000)
    clv.thaw()
    session.say("While away")
    g2.sees("Double tap", 200)
    g2.do("double_tap")
    g2.choose("shop")
    assert g2.sees("While away")["body"].count("Step 11") == 1


def test_a_queued_message_stays_queued_until_it_was_read(new_page, clv, link):
    clv.run("notify", "Stand up.\n" * 9 + "Then stretch.")
    g2 = G2(new_page(), link)
    g2.sees("Message  1/2")
    g2.refuse_to_draw("stretch")
    g2.do("tap", "tap", "tap")
    g2.page.reload()
    g2.sees("Message  1/2")
    g2.do("tap")
    g2.sees("Then stretch.")
    g2.do("tap")
    g2.sees("No sessions yet")
    wait_for(lambda: clv.report("notify", "--list") == [], "the acknowledgement")


def test_a_wrong_token_sees_nothing_and_a_pasted_link_is_kept(new_page, clv, link, session):
    session.ask_to_run("make secret")
    g2 = G2(new_page(), link[:-4])
    assert "secret" not in g2.sees("This device is not paired")["body"]
    for pasted, reply in (("hello", "no G2 link"), (clv.pair("phone").replace("https", "http"), "no G2 link")):
        g2.page.get_by_label("Pairing link").fill(pasted)
        g2.page.get_by_role("button", name="Pair").click()
        expect(g2.page.get_by_role("alert")).to_contain_text(reply)
    g2.page.get_by_label("Pairing link").fill(f" {link[:20]} {link[20:]}")
    g2.page.get_by_role("button", name="Pair").click()
    expect(g2.page.get_by_role("heading", name="Connected as specs")).to_be_visible()
    g2.page.reload()
    g2.sees("make secret")
    clv.run("revoke", "specs")
    assert "secret" not in g2.sees("revoked")["body"]


def test_words_are_shown_and_only_a_swipe_and_a_tap_send_them(speech, inbox, g2, link):
    speech.transcripts += ["Delete it all", "Add a test"]
    g2.sees("Tap: talk")
    for sound, shown, gestures in (
        (silence(0.5), "No speech was heard.", ["tap"]),
        (SPEECH, "Delete it all", ["tap", "tap", "double_tap"]),
        (SPEECH, "Add a test", ["down", "tap"]),
    ):
        g2.do("tap")
        g2.say(sound)
        g2.do("tap")
        g2.sees(shown)
        assert not g2.is_recording()
        g2.do(*gestures)
    with inbox.accept()[0] as sent:
        assert "Add a test" in json.loads(sent.makefile().readlines()[-1])["message"]["content"]
    assert speech.recordings == [SPEECH, SPEECH]

    base, token = link.split("g2/#token=")
    for route in ("speak", "photo", "address"):
        assert g2.page.request.post(base + route, headers={"authorization": f"Bearer {token}"}).status == 401


def test_a_recording_ends_when_it_is_cancelled_or_full(speech, inbox, g2, session):
    speech.transcripts.append("A long speech")
    g2.sees("Tap: talk")
    g2.do("tap")
    g2.say(SPEECH)
    g2.do("double_tap")
    assert not g2.is_recording()
    g2.do("tap")
    g2.say(SPEECH + silence(61))
    g2.sees("A long speech")
    assert not g2.is_recording()
    assert speech.recordings == [(SPEECH + silence(61))[: len(silence(58))]]
    session.ask_to_run("make")
    g2.sees("Run a command")


def test_the_packed_app_gives_a_spoken_answer_from_another_origin(speech, new_page, packed, link, session):
    address, manifest = packed
    origin = link.split("/g2/")[0]
    assert manifest["permissions"][0]["whitelist"] == [origin, origin.replace("http", "ws")]
    speech.transcripts.append("In memory")
    hook = scenes.PROMPTS["question"](session)
    g2 = G2(new_page(), f"{address}/{manifest['entrypoint']}")
    g2.sees("Not paired")
    g2.page.get_by_label("Pairing link").fill(link)
    g2.page.get_by_role("button", name="Pair").click()
    g2.sees("Storage")
    g2.choose("Say an answer…")
    g2.say(SPEECH)
    g2.do("tap")
    g2.sees("In memory")
    g2.do("tap", "tap")
    assert g2.lens()["title"] == "Send this?"
    g2.choose("Send")
    assert list(hook.decision()["updatedInput"]["answers"].values()) == ["In memory"]
