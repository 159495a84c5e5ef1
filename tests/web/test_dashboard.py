"""The panels of `clv dashboard`, in Chromium."""

import json
import re
from urllib.parse import urlsplit

import pytest
from dashboard_driver import MARKUP, names, pair_in, panel, press, regenerate, scan
from harness.client import Client
from harness.rokid import Rokid
from harness.stand_in import recorded
from harness.waiting import wait_for
from playwright.sync_api import expect


@pytest.fixture
def page(dashboard_page):
    return dashboard_page


# Pairing


def test_the_web_app_is_the_default_and_the_keyboard_suffices(page, clv, axe):
    page.get_by_label("Device name").fill("My phone")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Waiting for My phone")).to_be_focused()
    axe(page)
    assert [(device["name"], device["app"]) for device in clv.report("devices")] == [("My phone", "web")]


def test_a_phone_scans_the_code_and_it_turns_into_connected(page, new_phone, axe):
    page.get_by_label("Device name").fill("My phone")
    page.keyboard.press("Enter")
    link = scan(page, "Pairing QR code")
    assert link.startswith("https://127.0.0.1:")
    expect(page.get_by_label("Link")).to_have_value(link)
    expect(page.get_by_role("heading", name="Waiting for My phone")).to_be_focused()
    axe(page)

    new_phone(link=link)
    expect(page.get_by_role("heading", name="My phone is connected")).to_be_visible()
    assert urlsplit(link).fragment not in page.content()
    expect(page.get_by_role("img", name="Pairing QR code")).to_have_count(0)


def test_glasses_are_paired_with_the_warnings_of_clv_pair(page, machine, session, axe):
    pair_in(page, "glasses", "Rokid")
    expect(panel(page, "Pair a device")).to_contain_text("plain text")
    expect(panel(page, "Pair a device")).to_contain_text("only this machine can reach")
    link = scan(page, "Pairing QR code")
    expect(page.get_by_label("Link")).to_have_value(link)
    axe(page)

    glasses = machine.adopt(Rokid(link))
    expect(page.get_by_role("heading", name="glasses is connected")).to_be_visible()
    expect(page.get_by_role("img", name="Pairing QR code")).to_have_count(0)
    expect(page.get_by_label("Link")).to_have_count(0)
    axe(page)
    hook = session.ask_to_run("ls")
    glasses.decide("allow")
    assert hook.behavior() == "allow"


def test_a_pebble_gets_its_lines_and_omi_is_told_how_to_get_an_address(page, console):
    console.allow("status of 422")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    pair_in(page, "watch", "Pebble")
    expect(panel(page, "Pair a device")).to_contain_text("urls_override.js")
    press(page, "Copy text")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    lines = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert [line.split(" = ")[0] for line in lines] == ["exports.QUERY_URL", "exports.QUOTA_URL"]
    press(page, "Hide")
    pair_in(page, "pendant", "Omi")
    expect(panel(page, "Pair a device")).to_contain_text("clv setup --funnel")


def test_a_client_gets_a_link_and_a_token_to_copy(page, machine):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    pair_in(page, "script", "Client")
    press(page, "Copy token")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    token = page.evaluate("navigator.clipboard.readText()")
    machine.adopt(Client({"url": page.get_by_label("Link").input_value(), "token": token}))
    expect(page.get_by_role("heading", name="script is connected")).to_be_visible()


def test_cancelling_takes_the_token_back(page, clv):
    pair_in(page, "phone", "Web")
    press(page, "Cancel and revoke")
    expect(page.get_by_label("Device name")).to_be_visible()
    assert names(clv) == []


def test_a_device_can_be_revoked_while_the_list_is_damaged(page, clv, axe):
    clv.pair("phone")
    file = clv.home.path / ".local/share/clairvoyant/devices.json"
    whole = file.read_text()
    file.write_text(whole[:-5])
    expect(panel(page, "Devices")).to_contain_text("Locked out")
    expect(page.get_by_role("list", name="Problems")).to_contain_text("Every device is locked out")

    press(page, "Revoke phone")
    press(page.get_by_role("dialog"), "Revoke")
    expect(panel(page, "Devices")).to_contain_text("That holds whatever the list of devices says")
    expect(panel(page, "Devices")).to_contain_text("The list cannot be read")
    axe(page)
    file.write_text(whole)
    expect(panel(page, "Devices")).to_contain_text("No device is paired yet")


def test_a_bad_name_or_address_is_explained_and_pairs_nothing(page, clv, console):
    console.allow("status of 422")
    clv.pair("phone")
    expect(panel(page, "Devices")).to_contain_text("phone")
    error = page.locator("#pair-error")
    pair_in(page, "PHONE", "Web")
    expect(error).to_contain_text("already paired")
    pair_in(page, MARKUP, "Web")
    expect(error).to_contain_text(f'"{MARKUP}" is no device name')
    page.get_by_text("Use another address").click()
    page.get_by_label("Address that the device dials").fill("no/host")
    pair_in(page, "tablet", "Web")
    expect(error).to_contain_text("address")
    expect(page.get_by_label("Device name")).to_have_value("tablet")
    assert names(clv) == ["phone"]


def test_a_name_may_be_in_any_script_or_left_out(page, clv):
    for typed, name in (("โทรศัพท์", "โทรศัพท์"), ("Jose\u0301", "José"), ("", "phone"), ("", "phone-2")):
        pair_in(page, typed, "Web")
        expect(page.get_by_role("heading", name=f"Waiting for {name}", exact=True)).to_be_visible()
        press(page, "Hide")
    assert names(clv) == ["โทรศัพท์", "José", "phone", "phone-2"]


# Devices


def test_revoking_asks_first_and_cuts_the_device_off(page, clv, glasses, axe):
    expect(panel(page, "Devices")).to_contain_text("glasses Connected")
    press(page, "Revoke glasses")
    axe(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert names(clv) == ["glasses"]

    press(page, "Revoke glasses")
    press(page.get_by_role("dialog"), "Revoke")
    expect(panel(page, "Devices")).to_contain_text("No device is paired")
    assert clv.report("status")["daemon"]["connected"] == []


def test_regenerating_ends_the_old_token_and_waits_for_the_new(page, machine, clv, glasses):
    expect(panel(page, "Devices")).to_contain_text("glasses Connected")
    regenerate(page, "glasses")
    expect(panel(page, "Devices")).to_contain_text("glasses Never connected")
    assert clv.report("status")["daemon"]["connected"] == []
    machine.adopt(Rokid(scan(page, "Pairing QR code")))
    expect(page.get_by_role("heading", name="glasses is connected")).to_be_visible()


@pytest.mark.parametrize(
    ("daemon", "pairing", "address"),
    [
        (["--advertise-url", "https://clv.example:8443/desk"], [], "https://clv.example:8443/desk/"),
        ([], ["--host", "192.168.7.7", "--proxy-port", "5005"], "https://192.168.7.7:5005/"),
    ],
)
def test_regenerating_gives_the_address_that_clv_pair_replace_gives(page, clv, daemon, pairing, address):
    clv.kill()
    clv.start(None, *daemon)
    clv.pair("phone", *pairing)
    regenerate(page, "phone")
    assert scan(page, "Pairing QR code").startswith(f"{address}#token=")
    assert clv.pair("phone", "--replace").startswith(f"{address}#token=")
    expect(page.get_by_role("img", name="Pairing QR code")).to_have_count(0)


# Reports


def test_sessions_and_history_follow_a_prompt_and_markup_stays_text(page, session, client, axe):
    session.event("UserPromptSubmit", prompt="Go", session_title=MARKUP)
    hook = session.ask_to_run(f"echo '{MARKUP}'")
    expect(panel(page, "Sessions").get_by_text(MARKUP, exact=True)).to_be_visible()
    expect(panel(page, "Sessions")).to_contain_text(f"Bash echo '{MARKUP}'")
    expect(panel(page, "Sessions")).to_contain_text("Waiting")
    client.decide("deny")
    assert hook.behavior() == "deny"
    expect(panel(page, "History")).to_contain_text(f"Bash echo '{MARKUP}'")
    expect(panel(page, "History")).to_contain_text("Denied on client")
    expect(page.locator("main img")).to_have_count(0)

    page.get_by_text("Other findings").click()
    for scheme, width in (("light", 1280), ("dark", 360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        axe(page)
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_history_has_a_commands_end_the_answers_and_a_stop(page, session, client):
    hook = session.ask_to_run(f"echo {'word ' * 60}; rm -rf ~")
    client.decide("deny", stop=True)
    assert hook.behavior() == "deny"
    wait_for(lambda: not client.prompts, "the card to go")
    hook = session.ask(recorded("PermissionRequest.ask_user_question"))
    client.decide("allow", answers={"Which database?": MARKUP, "Which extras?": ["Auth", "Mail"]})
    assert hook.behavior() == "allow"
    for words in ("; rm -rf ~", "Stopped on client", f"Which database? → {MARKUP}", "Which extras? → Auth, Mail"):
        expect(panel(page, "History")).to_contain_text(words)


def test_history_says_that_a_denied_call_ran(page, session, client):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "toolu_1"}
    session.event("PreToolUse", **call)
    hook = session.ask_to_run("make")
    client.decide("deny")
    assert hook.behavior() == "deny"
    expect(panel(page, "History")).to_contain_text("Denied on client")
    session.event("PostToolUse", **call)
    expect(panel(page, "History")).to_contain_text("Ran, though denied")


def test_doctor_names_a_fault_and_its_fix(page, clv):
    expect(page.get_by_text("Other findings")).to_be_visible()
    expect(page.locator("#findings")).not_to_contain_text("not registered")
    clv.run("uninstall-hook")
    press(page, "Check again")
    expect(page.locator("#findings")).to_contain_text(re.compile("not registered.*Fix: run clv"))


def test_it_pairs_without_the_daemon_and_notices_its_return(page, clv):
    clv.kill()
    expect(page.locator("#daemon")).to_have_text("Daemon not running")
    pair_in(page, "phone", "Web")
    expect(panel(page, "Pair a device")).to_contain_text("The daemon is not running")
    assert names(clv) == ["phone"]
    clv.start()
    expect(page.locator("#daemon")).to_have_text("Running")


# Wi-Fi


def test_wifi_codes_decode_in_both_themes(page, axe):
    for scheme, name, password, text in [
        ("light", r"a;b:c\d", 'p,"q";r:s\\', r"WIFI:S:a\;b\:c\\d;T:WPA;P:p\,\"q\"\;r\:s\\;;"),
        ("dark", " Café ☕ ", "", "WIFI:S: Café ☕ ;T:nopass;;"),
    ]:
        page.emulate_media(color_scheme=scheme)
        page.get_by_label("Network name").fill(name)
        page.get_by_label("Password").fill(password)
        assert scan(page, "Wi-Fi QR code") == text
    axe(page)

    for name, password, fault in [("home", "short", "8 to 63"), ("é" * 17, "", "32 bytes")]:
        page.get_by_label("Network name").fill(name)
        page.get_by_label("Password").fill(password)
        expect(panel(page, "Wi-Fi code")).to_contain_text(fault)
        expect(page.get_by_role("img", name="Wi-Fi QR code")).to_have_count(0)


def test_the_wifi_name_and_password_reach_no_server(page, dashboard):
    requests = []
    page.context.on("request", lambda request: requests.append(request))
    for label, text in (("Network name", "PrivateName"), ("Password", "PrivatePassword")):
        page.get_by_label(label).press_sequentially(text)
        page.keyboard.press("Enter")
    assert "PrivatePassword" in scan(page, "Wi-Fi QR code")
    pair_in(page, "glasses", "Rokid")
    expect(page.get_by_role("img", name="Pairing QR code")).to_be_visible()

    assert {request.url for request in requests} == {f"{dashboard.origin}/call"}
    calls = [request.post_data_json for request in requests]
    assert [call for call in calls if list(call) != ["call"]] == [
        {"call": "pair", "name": "glasses", "app": "rokid", "host": None, "replace": False}
    ]
    assert "Private" not in json.dumps([calls, [request.headers for request in requests]])
    assert "Private" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, location.href])")
