"""What the pages say of a session, its follow-ups and the daemon stays true as they change."""

import json
from urllib.parse import urlsplit

import pytest
from app_driver import CUT_OFF, button, glasses_sized, open_session, send_follow_up, wait_until_connected
from g2_driver import G2
from harness.stand_in import recorded
from harness.waiting import wait_for
from playwright.sync_api import expect


def enqueue(session, words):
    session.append({"type": "queue-operation", "operation": "enqueue", "content": words})


def take_turn(session, words, parent):
    session.event("UserPromptSubmit", prompt=words)
    message = {"role": "user", "content": words}
    session.append(
        {"type": "user", "uuid": words, "parentUuid": parent, "origin": {"kind": "human"}, "message": message}
    )
    session.say(f"Did: {words}")
    session.event("Stop")


@pytest.fixture
def receipt(phone, session, inbox):
    session.append({"type": "system"})
    open_session(phone, "shop")
    return phone.locator(".receipt")


def test_a_receipt_follows_its_message_to_the_end(phone, session, inbox, receipt):
    send_follow_up(phone, inbox, "Add a test")
    session.append({"type": "system", "content": "Held peer message"})
    expect(receipt).to_contain_text("Held")
    expect(phone.get_by_label("Follow-up")).to_have_value("")
    phone.get_by_label("Follow-up").fill("And the")
    session.event("UserPromptSubmit", prompt="Add a test")
    expect(receipt).to_have_text("The session has it.")
    expect(phone.get_by_label("Follow-up")).to_have_value("And the")

    send_follow_up(phone, inbox, "And the docs")
    enqueue(session, "And the docs")
    expect(receipt).to_contain_text("queue")
    session.tell(recorded("SessionEnd.prompt_input_exit"))
    expect(phone.get_by_label("Your words")).to_have_value("And the docs")
    expect(phone.locator(".session .state")).to_have_text("Ended just now · shop")


def test_a_sent_follow_up_leaves_the_box_of_every_tab_and_shows_until_it_is_taken(phone, session, inbox, receipt):
    session.say("\n\n".join(["A long reply."] * 60))
    expect(phone.get_by_text("A long reply.").last).to_be_in_viewport()
    other = phone.context.new_page()
    other.goto(phone.url)
    other.get_by_label("Follow-up").fill("Add a test")
    expect(phone.get_by_label("Follow-up")).to_have_value("Add a test")
    button(phone, "Use here").tap()
    expect(button(phone, "Send")).to_be_enabled()
    phone.get_by_role("group", name="Transcript").evaluate("it => it.scrollTo(0, 0)")
    expect(button(phone, "Latest")).to_be_visible()

    send_follow_up(phone, inbox, "Add a test")
    expect(phone.locator(".pending")).to_be_in_viewport()
    enqueue(session, "Add a test")
    phone.reload()
    for tab in (phone, other):
        expect(tab.locator(".pending")).to_have_text("Not taken yet: Add a testWaiting its turn")
        expect(tab.get_by_label("Follow-up")).to_have_value("")
    session.event("UserPromptSubmit", prompt="Add a test")
    for tab in (phone, other):
        expect(tab.locator(".pending")).to_have_count(0)


def test_a_follow_up_is_kept_when_its_session_ends_behind_a_closed_page(clv, phone, session, inbox, receipt):
    send_follow_up(phone, inbox, "Add a test")
    enqueue(session, "Add a test")
    expect(receipt).to_contain_text("queue")
    address = phone.url
    phone.goto("about:blank")
    session.tell(recorded("SessionEnd.prompt_input_exit"))
    wait_for(lambda: clv.report("status")["sessions"] == [], "the session to end")
    phone.goto(address)
    expect(phone.locator(".pending")).to_contain_text("Add a testIt may not have arrived")


def test_tabs_keep_each_others_settings(phone):
    wait_until_connected(phone)
    other = phone.context.new_page()
    other.goto(phone.url)
    for tab, name in ((phone, "Sound"), (other, "Vibration")):
        button(tab, "Settings").tap()
        tab.get_by_role("switch", name=name).uncheck()
    phone.reload()
    button(phone, "Settings").tap()
    for name in ("Sound", "Vibration"):
        expect(phone.get_by_role("switch", name=name)).not_to_be_checked()


def test_a_follow_up_that_may_be_lost_can_be_edited(clv, phone, session, inbox, receipt):
    send_follow_up(phone, inbox, "Add a test")
    clv.run("pause")
    clv.run("resume")
    session.event("Stop")
    expect(phone.locator(".session .state")).to_contain_text("shop")
    button(phone.locator(".pending"), "Edit").tap()
    expect(phone.get_by_label("Follow-up")).to_have_value("Add a test")
    expect(phone.locator(".pending")).to_have_count(0)


def test_a_panel_holds_a_message_and_one_that_is_declined_is_kept(phone, session, inbox, receipt):
    session.set_status("waiting", "dialog open")
    send_follow_up(phone, inbox, "Add a test")
    enqueue(session, "Add a test")
    expect(receipt).to_contain_text("Held until a panel")
    expect(phone.locator(".notice")).to_contain_text("Needs the terminal. A panel is open there")

    send_follow_up(phone, inbox, "And the docs")
    session.set_status("waiting", "permission prompt")
    session.append({"type": "system", "content": "Held peer message, as this session bypasses prompts"})
    expect(receipt).to_contain_text("Held for your approval")
    expect(phone.get_by_label("Follow-up")).to_have_value("")
    session.set_status("idle")
    expect(receipt).to_have_text("It was not approved in the terminal.")
    expect(phone.get_by_label("Your words")).to_have_value("And the docs")


def test_the_lens_stays_on_a_session_through_a_pause(clv, new_page, session):
    g2 = G2(new_page(), clv.pair("specs", "--app", "g2"))
    g2.sees("Idle · shop")
    clv.run("pause")
    g2.sees("Paused · shop")
    clv.run("resume")
    session.say("Back again")
    g2.sees("Back again")


def test_the_page_and_its_draft_outlast_a_pause_and_a_restart(clv, phone, session, inbox, receipt, console):
    console.allow(CUT_OFF)
    status, field = phone.locator(".session .state"), phone.get_by_label("Follow-up")
    send_follow_up(phone, inbox, "Add a test")
    enqueue(session, "Add a test")
    expect(receipt).to_contain_text("queue")
    field.fill("And the")
    clv.run("pause")
    expect(status).to_have_text("Paused")
    expect(receipt).to_contain_text("not known")
    expect(button(phone, "Send")).to_be_disabled()
    clv.run("resume")
    session.event("Stop")
    expect(status).to_have_text("Idle · shop")

    # A stand-in has no record, so the new daemon's list is empty until its next hook.
    clv.kill()
    clv.start(urlsplit(phone.url).port)
    expect(status).to_have_text("Looking for this session…")
    phone.keyboard.type(" docs")
    session.event("UserPromptSubmit", prompt="Add a test")
    expect(status).to_have_text("Working · shop")
    expect(receipt).to_be_hidden()
    expect(field).to_have_value("And the docs")
    expect(field).to_be_focused()
    expect(phone.get_by_label("Your words")).to_be_hidden()


def test_what_was_undone_is_marked_and_a_background_command_is_named(phone, session, axe):
    story = open_session(phone, "shop")
    for words, parent in (("Fix the cart", None), ("Drop the tests", "a"), ("Keep the tests", "a")):
        take_turn(session, words, parent)
        expect(story).to_contain_text(f"Did: {words}")
    session.event("UserPromptSubmit", prompt="Never mind")
    expect(story).to_contain_text("Never mind")
    session.append({"type": "queue-operation", "operation": "popAll", "content": "Never mind"})
    undone = ["Undone: You: Drop the tests", "Undone: Did: Drop the tests", "Taken back: You: Never mind"]
    expect(story.locator(".undone")).to_have_text(undone)

    session.event("Stop", background_tasks=[{"id": "b1", "type": "shell", "status": "running", "command": "npm start"}])
    expect(story).to_contain_text("In the background: npm start")
    axe(phone)
    phone.go_back()
    expect(phone.get_by_role("navigation").get_by_role("button")).to_contain_text("Finished")
    expect(phone.get_by_role("navigation")).to_contain_text("In the background: npm start")


def test_a_problem_shows_on_each_page_until_it_is_fixed(clv, home, pair, new_phone, new_page, session, axe):
    phone, hud = new_phone(), new_phone(link=pair("hud") + "&hud", **glasses_sized())
    g2 = G2(new_page(), clv.pair("specs", "--app", "g2"))
    g2.sees("Idle · shop")
    (home.config / "settings.json").write_text(json.dumps({}))
    for page in (phone, hud):
        expect(page.get_by_role("alert")).to_contain_text("Run clv install-hook.")
        expect(page.get_by_role("heading", name="Something needs fixing")).to_be_visible()
    expect(phone.locator(".link")).to_have_text("Needs fixing")
    axe(phone)
    g2.sees("Prompts do not reach you")
    expect(g2.page.get_by_role("heading", name="Needs fixing")).to_be_visible()
    clv.run("install-hook")
    wait_until_connected(phone)
    expect(phone.get_by_role("alert")).to_be_hidden()
