"""Checking a session's work from a phone, with the real Claude Code."""

import io
import json
from urllib.parse import urlsplit

import pytest
from app_driver import CUT_OFF, button, card, open_session, scroll_to_the_start
from harness.model import bash, tool
from harness.stand_in import recorded
from PIL import Image
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
TESTS = f"""seq -f 'case %g ok' 400
printf '\\033]0;title\\007{MARKUP}\\n\\033[31m3 failed\\033[0m\\nkey sk-ant-api03-abcdef\\n'
exit 1
"""


@pytest.fixture
def repository(home):
    (home.project / "cart.py").write_text("import math\n\nTAX = 0.2\n")
    (home.project / "test.sh").write_text(TESTS)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Begin"]):
        home.run("git", "-C", str(home.project), *arguments)
    return home.project


def test_the_output_behind_a_call_and_a_diff_that_sed_made(repository, phone, terminal, axe):
    terminal.ask([bash(f"sed -i s/0.2/0.25/ cart.py; echo new > '{MARKUP}.txt'")], [bash("sh test.sh")])
    for words in ("sed -i", "sh test.sh"):
        button(card(phone, words), "Allow").tap()
        expect(phone.get_by_role("article").filter(has_text=words)).to_have_count(0)
    terminal.wait_until_idle()
    expect(phone.get_by_role("navigation")).to_contain_text("2 files, +2 −1")
    story = open_session(phone, "Finished")
    expect(phone.locator(".facts")).to_contain_text("% context")

    story.get_by_role("button", name="sh test.sh").tap()
    output = phone.get_by_role("group", name="Output")
    expect(output.locator(".ansi-red")).to_have_text("3 failed")
    expect(output.locator(".ansi-red")).to_be_in_viewport()
    expect(output).to_contain_text(MARKUP)
    expect(output).to_contain_text("key sk-ant-[masked]")
    expect(phone.get_by_text("Failed, exit status 1")).to_be_visible()
    axe(phone)
    button(phone, "Back").tap()

    button(phone, "Changes").tap()
    expect(phone.locator(".files button")).to_have_text([f"{MARKUP}.txt new+1", "cart.py+1−1"])
    changed = phone.get_by_role("insertion").filter(has_text="TAX")
    expect(changed.locator(".changed")).to_have_text("25")
    expect(phone.locator("body img")).to_have_count(0)
    axe(phone)
    changed.tap()
    button(phone, "Quote").tap()
    expect(phone.get_by_label("Follow-up")).to_have_value("cart.py:3\n> TAX = 0.25\n")
    expect(phone.get_by_label("Follow-up")).to_be_focused()


def test_scrolling_up_leads_to_the_first_message_and_an_image(home, new_phone, terminal):
    image = io.BytesIO()
    Image.new("RGB", (40, 30), "red").save(image, "PNG")
    (home.project / "chart.png").write_bytes(image.getvalue())
    steps = [[bash(f"echo step {number}") for number in range(start, start + 15)] for start in range(0, 60, 15)]
    terminal.ask([tool("Read", file_path=str(home.project / "chart.png"))], *steps)
    terminal.wait_until_idle()

    phone = new_phone()
    story = open_session(phone, "Finished")
    expect(story).to_contain_text("echo step 59")
    scroll_to_the_start(story)
    expect(story.locator(".entry").first).to_have_class("entry user")
    expect(story.locator(".entry").first).to_be_in_viewport()
    calls = ["chart.png", *(f"echo step {number}" for number in range(60))]
    assert sorted(story.locator(".call code").all_text_contents()) == sorted(calls)

    story.get_by_role("button", name="chart.png").tap()
    expect(phone.get_by_role("img", name="The image that was read")).to_have_attribute("width", "40")


def test_what_was_said_with_no_device_connected_loads_too(phone, session):
    texts = [f"Message {number}" for number in range(100)]

    def write(some):
        with session.transcript.open("a") as file:
            for text in some:
                print(json.dumps({"type": "assistant", "message": {"id": text, "content": text}}), file=file)

    write(texts[:5])
    session.event("SessionStart", source="resume")
    expect(open_session(phone, "shop")).to_contain_text(texts[4])
    address = phone.url.split("#")[0]
    phone.goto("about:blank")
    write(texts[5:])

    phone.goto(address)
    story = open_session(phone, "shop")
    expect(story).to_contain_text(texts[-1])
    scroll_to_the_start(story)
    expect(story.locator(".entry.text")).to_have_text(texts)


def test_a_session_that_ends_stays_readable_with_its_draft(clv, phone, session, inbox, console):
    console.allow(CUT_OFF)
    story = open_session(phone, "shop")
    session.say("Shall I commit it?")
    expect(story).to_contain_text("Shall I commit it?")
    phone.get_by_label("Follow-up").fill("Yes, but")
    session.tell(recorded("SessionEnd.prompt_input_exit"))
    expect(phone.locator(".session .state")).to_have_text("Ended just now · shop")
    expect(story).to_contain_text("Shall I commit it?")
    expect(phone.get_by_label("Follow-up")).to_have_value("Yes, but")

    button(phone, "Back").tap()
    recent = phone.get_by_role("navigation", name="Recent")
    clv.run("pause")
    expect(recent).to_be_hidden()
    clv.run("resume")
    clv.stop()
    clv.start(urlsplit(phone.url).port)
    phone.reload()
    expect(recent).to_contain_text("Shall I commit it?Your draft is kept")
