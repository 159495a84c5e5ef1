"""Talking and reading aloud, with Chromium's simulated microphone, espeak-ng, and a mock that writes speech down."""

import json
import shutil
import threading
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import app_scenes as scenes
import pytest
from app_driver import LAPTOP, button, card, open_session
from harness.waiting import PATIENCE, wait_for
from playwright.sync_api import expect

SENTENCE = "Please round all of the totals once more and only then run all of the tests again"
WATCH_THE_HARDWARE = """
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.tracks = [];
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        await window.permission;
        const stream = await open(wanted);
        tracks.push(...stream.getTracks());
        return stream;
    };
    const { start, stop } = AudioBufferSourceNode.prototype;
    window.playing = new Set();
    AudioBufferSourceNode.prototype.start = function () { playing.add(this); start.call(this) };
    AudioBufferSourceNode.prototype.stop = function () { playing.delete(this); stop.call(this) };
"""


class Transcriber(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint. It hears `words`, fails without them, and answers only while `may_answer`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Transcription)
        self.words, self.requests, self.may_answer = "round it once", 0, threading.Event()
        self.may_answer.set()


class Transcription(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.requests += 1
        self.server.may_answer.wait(PATIENCE)
        self.send_response(200 if self.server.words else 500)
        self.end_headers()
        self.wfile.write(json.dumps({"text": self.server.words}).encode())


@pytest.fixture
def transcriber(clv, microphone):
    clv.home.run(shutil.which("espeak-ng"), "-w", microphone, SENTENCE)
    with Transcriber() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            clv.kill()
            clv.configure(f"""
                [voice]
                ffmpeg = "{shutil.which("ffmpeg")}"
                listen = {{ engine = "endpoint", url = "http://127.0.0.1:{server.server_port}/v1", model = "m" }}
                speak = {{ engine = "espeak", program = "{shutil.which("espeak-ng")}" }}
            """)
            clv.start()
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def new_talker(transcriber, new_phone):
    def make(**options):
        page = new_phone(permissions=["microphone"], **options)
        page.evaluate(f"() => {{ {WATCH_THE_HARDWARE} }}")
        expect(page.locator(".bar .read-aloud")).to_be_attached()
        return page

    return make


def wait_until_listening(page, seconds=0):
    page.wait_for_function(
        "(seconds) => /Listening · (\\d+)/.exec(document.body.innerText)?.[1] >= seconds", arg=seconds
    )


def wait_until_playing(page, count):
    wait_for(lambda: page.evaluate("playing.size") == count, f"{count} to be playing")


def microphones(page):
    return page.evaluate("tracks.map((it) => it.readyState)")


def requests_to(page, path):
    bodies = []
    page.on("request", lambda request: request.url.endswith(path) and bodies.append(request.post_data_json))
    return bodies


def touch(page, target):
    """Puts a finger down. What it returns moves that finger so far up, or else lifts it."""
    screen, box = page.context.new_cdp_session(page), target.bounding_box()

    def send(kind, up=None):
        points = [] if up is None else [{"x": box["x"] + 20, "y": box["y"] + 20 - up}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    send("touchStart", 0)
    return lambda up=None: send("touchEnd" if up is None else "touchMove", up)


def test_words_wait_in_the_field_where_they_were_spoken(machine, transcriber, new_talker, axe):
    page = new_talker()
    sent = requests_to(page, "/send")
    for name in ("shop", "wiki"):
        scenes.begin(machine, name, name, "Go on")
    open_session(page, "shop")
    field, talk = page.get_by_label("Follow-up"), button(page, "Talk")
    field.fill("First")

    finger = touch(page, talk)
    wait_until_listening(page)
    finger(up=120)
    expect(page.get_by_text("Let go to cancel")).to_be_visible()
    finger()
    expect(page.locator("[aria-live]")).to_contain_text("Recording cancelled")

    transcriber.may_answer.clear()
    finger = touch(page, talk)
    wait_until_listening(page)
    axe(page)
    wait_until_listening(page, 1)
    finger()
    expect(page.get_by_text("Writing it down")).to_be_visible()
    assert microphones(page) == ["ended", "ended"]
    button(page, "Back").tap()
    open_session(page, "wiki")
    transcriber.may_answer.set()
    expect(page.locator("[aria-live]")).to_contain_text("Not sent yet: round it once")
    expect(field).to_have_value("")
    button(page, "Back").tap()
    open_session(page, "shop")
    expect(field).to_have_value("First round it once")
    assert transcriber.requests == 1
    assert "send_prompt" not in [message["type"] for message in sent]


def test_a_spoken_answer_outlasts_trouble_and_decides_nothing(machine, transcriber, new_talker, microphone, console):
    console.allow("status of 5")
    page = new_talker(**LAPTOP)
    hook = scenes.PROMPTS["question"](machine.stand_in())
    asked = card(page)
    talk, remark = button(asked, "Talk"), asked.locator(".remark")

    page.evaluate("() => { window.permission = new Promise((done) => (window.grant = done)) }")
    talk.click(delay=450)
    expect(remark).to_contain_text("Nothing was recorded")
    page.evaluate("grant()")
    wait_for(lambda: microphones(page) == ["ended"], "the microphone to close")

    # The key is still down when the minute is up.
    transcriber.words = None
    talk.focus()
    page.keyboard.down("Enter")
    wait_until_listening(page, 1)
    page.evaluate("() => { const now = performance.now.bind(performance); performance.now = () => now() + 60_000 }")
    expect(button(asked, "Try again")).to_be_visible()
    assert microphones(page) == ["ended", "ended"]
    page.evaluate("delete performance.now")
    page.keyboard.up("Enter")
    transcriber.words = "Yes, allow"
    button(asked, "Try again").click()
    expect(asked.get_by_label("Your own answer")).to_have_value("Yes, allow")

    with wave.open(str(microphone), "wb") as silence:
        silence.setparams((1, 2, 16_000, 0, "NONE", ""))
        silence.writeframes(bytes(32_000))
    page.keyboard.press("v")
    wait_until_listening(page, 1)
    page.keyboard.press("v")
    expect(remark).to_contain_text("No speech was heard")

    page.context.clear_permissions()
    page.context.grant_permissions([])
    talk.dispatch_event("click")
    expect(remark).to_contain_text("The microphone is blocked")

    assert hook.is_waiting()
    button(asked, "Answer").click()
    assert hook.decision()["updatedInput"]["answers"] == {scenes.STORAGE["question"]: "Yes, allow"}


def test_reading_aloud_stops_with_the_prompt_and_for_the_user(machine, new_talker):
    page = new_talker()
    read = requests_to(page, "/speak")
    shop = scenes.begin(machine, "shop", "shop", "Go on")
    hook = shop.ask_to_run(f"echo {SENTENCE}")
    button(page, "Read aloud").tap()
    wait_until_playing(page, 1)
    assert page.evaluate("[...playing][0].buffer.duration") > 3
    button(page.get_by_role("article"), "Stop reading").tap()
    assert page.evaluate("playing.size") == 0
    hook.close()

    button(page, "Settings").tap()
    page.get_by_role("switch", name="Read aloud").tap()
    button(page, "Close").tap()
    hook = shop.ask_to_run(f"printf {SENTENCE}")
    wait_until_playing(page, 1)
    hook.close()
    expect(page).to_have_title("Clairvoyant")
    assert page.evaluate("playing.size") == 0

    open_session(page, "shop")
    shop.say("Looking.")
    shop.say(SENTENCE)
    shop.event("Stop")
    wait_until_playing(page, 1)
    button(page, "Talk").tap()
    assert page.evaluate("playing.size") == 0
    wait_until_listening(page)
    page.keyboard.press("Escape")
    assert microphones(page) == ["ended"]
    button(page, "Read the last reply aloud").tap()
    wait_until_playing(page, 1)
    assert [list(body) for body in read[:2]] == [["prompt"], ["prompt"]]
    assert read[2:] == [{"text": SENTENCE}] * 2
