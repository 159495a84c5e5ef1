"""An MCP server's form, and auto mode's warning, on each page."""

import json
import re

import app_scenes as scenes
from app_driver import ALLOW, button, card, glasses_sized, hud_choose, next_frame, wait_until_connected
from g2_driver import G2
from harness.stand_in import recorded
from playwright.sync_api import expect

WARNING = "Auto mode blocked the last actions (Git Destructive)."


def test_a_form_is_filled_in_and_outlasts_a_refusal_and_a_reload(new_phone, session, axe):
    phone = new_phone(timezone_id="Asia/Kolkata")
    wait_until_connected(phone)
    hook, form = scenes.form(session), phone.get_by_role("article")
    expect(form).to_contain_text("demo asks: How should it be deployed?")
    expect(form).to_contain_text("Copies a whole number, 1 to 5")
    expect(button(form, "Decline")).to_be_enabled()
    expect(button(form, "Send")).not_to_be_in_viewport()
    axe(phone)

    with phone.expect_request(lambda request: "permission_activity" in (request.post_data or "")):
        form.get_by_label("Release").press_sequentially("v2")
    form.get_by_label("Region").select_option(label="<b>America</b>")
    next_frame(phone)
    expect(button(form, "Decline")).to_be_enabled()
    form.get_by_label("unit").check()
    expect(form.get_by_label("Start")).to_have_value("2027-01-31T15:00")
    form.get_by_label("Start").fill("2027-02-01T08:00")
    form.get_by_label("Contact").clear()
    form.get_by_role("switch").check()
    form.get_by_label("Review").press_sequentially("03")
    button(form, "Send").tap()
    expect(form.get_by_role("alert")).to_have_text('"Review" is not a complete date.')
    form.get_by_label("Review").fill("2027-03-04")
    button(form, "Send").tap()
    expect(form.get_by_role("alert")).to_have_text('"Release" needs at least 3 characters.')

    phone.reload()
    release = form.get_by_label("Release")
    release.press("End")
    release.press_sequentially(" major\n")
    form.get_by_label("Review").focus()
    button(form, "Decline").scroll_into_view_if_needed()
    expect(button(form, "Send")).to_be_enabled()
    phone.keyboard.press(ALLOW)
    values = {"name": "v2 major", "copies": 2, "region": "us", "checks": ["lint", "unit"], "notify": True}
    assert hook.decision() == {
        "action": "accept",
        "content": values | {"start": "2027-02-01T02:30:00Z", "day": "2027-03-04"},
    }
    expect(form).to_be_hidden()
    expect(phone.get_by_label("Your words")).to_be_hidden()


def test_a_form_that_is_left_to_the_terminal_keeps_what_was_typed(phone, session):
    wait_until_connected(phone)
    hook = scenes.form(session)
    phone.get_by_label("Release").fill("v2")
    button(phone, "Leave to the terminal").tap()
    assert hook.decision() is None
    expect(phone.get_by_label("Your words")).to_have_value("v2")


def test_glasses_can_only_decline_a_form_or_pass(clv, pair, new_phone, new_page, session):
    hud = new_phone(link=pair() + "&hud", **glasses_sized())
    g2 = G2(new_page(), clv.pair("specs", "--app", "g2"))
    g2.sees("Idle · shop")
    expect(hud.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    hook = scenes.form(session)
    expect(hud.get_by_role("main")).to_contain_text("deployed?Fill it in on the phone or in the terminal.")
    expect(hud.locator(".choice")).to_have_text(["Decline", "Leave to the terminal"])
    assert g2.sees("Fill it in on the phone")["footer"].split()[2:] == ["Decline", "Leave", "to", "the", "terminal"]
    hud_choose(hud, "Decline")
    assert hook.decision() == {"action": "decline"}


def test_a_warning_comes_first_and_counts_down(clv, pair, new_phone, new_page, session, axe):
    phone, hud = new_phone(), new_phone(link=pair("hud") + "&hud", **glasses_sized())
    g2 = G2(new_page(), clv.pair("specs", "--app", "g2"))
    g2.sees("Idle · shop")
    phone.clock.install()
    scenes.refused_twice(session)
    for page in (phone, hud):
        expect(page.locator(".content > :first-child")).to_contain_text(f"Warning: {WARNING}")
    expect(card(phone).get_by_role("timer")).to_have_text(re.compile(r"may deny it in \d:\d\d"))
    expect(hud.locator("header")).to_contain_text(re.compile(r"\d:\d\d left"))
    axe(phone)
    lens = g2.sees(" left")
    assert lens["body"].startswith("! WARNING: Auto mode")
    assert lens["body"].count("Auto mode") == 1
    g2.pass_time(1000)
    assert g2.lens() != lens

    phone.clock.fast_forward("02:01")
    expect(phone.get_by_role("timer")).to_be_hidden()
    button(card(phone), "shop").tap()
    expect(phone.locator(".entry.call").first).to_contain_text("deniedAuto mode: Git Destructive")


def test_a_subagent_names_its_task_and_an_overruled_deny_is_corrected(phone, session):
    wait_until_connected(phone)
    asked = recorded("PermissionRequest.subagent_background")
    about = session.transcript.with_suffix("") / f"subagents/agent-{asked['agent_id']}.meta.json"
    about.parent.mkdir(parents=True)
    about.write_text(json.dumps({"description": "Tidy the cart"}))
    session.tell(asked | {"hook_event_name": "PreToolUse", "tool_use_id": "toolu_1"})
    hook = session.ask(asked)
    button(card(phone, "general-purpose (Tidy the cart)"), "Deny").tap()
    assert hook.behavior() == "deny"
    session.tell(asked | {"hook_event_name": "PostToolUse", "tool_use_id": "toolu_1"})
    expect(phone.get_by_label("Messages")).to_contain_text("A call that was denied in shop ran all the same")
