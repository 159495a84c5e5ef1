"""`clv dashboard`, in Chromium and over plain HTTP."""

import io
import json
import re
import socket
import sys
from urllib.parse import urlsplit

import pytest
import zxingcpp
from harness.client import Client
from harness.dashboard import Dashboard
from harness.ports import free_port
from harness.rokid import Rokid
from harness.waiting import wait_for
from PIL import Image
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)><b>bold"
LAPTOP = {"width": 1280, "height": 800}


@pytest.fixture
def dashboard(machine):
    return machine.adopt(Dashboard(machine.clv, "--no-open", "--port", str(free_port())))


@pytest.fixture
def page(new_page, dashboard):
    page = new_page(viewport=LAPTOP)
    page.goto(dashboard.link)
    expect(page.locator("#daemon")).to_have_text("Running")
    return page


def panel(page, name):
    return page.get_by_role("region", name=name)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def scan(page, name):
    """Reads a QR code from its pixels."""
    [code] = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.get_by_role("img", name=name).screenshot())))
    return code.bytes.decode()


def pair_in(page, name, app):
    page.get_by_role("radio", name=re.compile(f"^{app}")).check()
    page.get_by_label("Device name").fill(name)
    press(page, "Pair")


def names(clv):
    return [device["name"] for device in clv.report("devices")]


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
    press(page, "Regenerate glasses")
    press(page.get_by_role("dialog"), "Regenerate")
    expect(panel(page, "Devices")).to_contain_text("glasses Never connected")
    assert clv.report("status")["daemon"]["connected"] == []
    machine.adopt(Rokid(scan(page, "Pairing QR code")))
    expect(page.get_by_role("heading", name="glasses is connected")).to_be_visible()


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


# Who gets in


def test_the_link_works_once_and_its_tab_survives_a_reload(page, new_page, dashboard, console, axe):
    console.allow("status of 401")
    assert page.url == f"{dashboard.origin}/"
    assert page.context.cookies() == []
    page.reload()
    expect(page.locator("#daemon")).to_have_text("Running")

    other = new_page()
    other.goto(dashboard.link)
    expect(other.get_by_role("alert")).to_contain_text("it has been used")
    axe(other)


def test_the_page_says_when_the_command_ends_and_takes_the_next_link(page, machine, dashboard, console):
    console.allow("net::ERR_")
    dashboard.close()
    expect(page.get_by_role("alert")).to_contain_text("The dashboard has stopped")
    with pytest.raises(ConnectionRefusedError):
        dashboard.request("GET", "/")
    page.goto(machine.adopt(Dashboard(machine.clv, "--no-open", "--port", str(dashboard.port))).link)
    expect(page.locator("#daemon")).to_have_text("Running")


def test_only_the_session_from_the_pages_own_origin_gets_an_answer(dashboard, clv):
    def post(path, token, body=None, **headers):
        return dashboard.request("POST", path, body, authorization=token and f"Bearer {token}", **headers)

    foreign = [{"origin": it} for it in (None, "null", "http://127.0.0.1:1", "http://example.test")]
    foreign.append({"host": f"example.test:{dashboard.port}", "origin": f"http://example.test:{dashboard.port}"})
    assert {post("/session", dashboard.secret, **headers)[0] for headers in foreign} == {403}
    assert post("/session", "wrong")[0] == 401
    status, session = post("/session", dashboard.secret)
    assert status == 200

    wish = {"call": "pair", "name": "phone", "app": "web", "replace": False}
    assert {post("/call", session, wish, **headers)[0] for headers in foreign} == {403}
    assert {post("/call", token, wish)[0] for token in (None, "wrong", dashboard.secret)} == {401}
    assert post("/call", session, wish | {"name": "x" * 5000})[0] == 400
    assert dashboard.request("GET", "/", host="example.test", origin=None)[0] == 403
    assert dashboard.request("OPTIONS", "/call", origin="http://127.0.0.1:1")[0] == 403
    assert names(clv) == []
    assert post("/call", session, wish)[0] == 200
    assert names(clv) == ["phone"]


def test_it_has_the_device_ports_policy_and_that_port_does_not_serve_it(page, dashboard, pair):
    device_port = f"https://{urlsplit(pair()).netloc}"
    ours, theirs = (page.request.get(f"{origin}/").headers for origin in (dashboard.origin, device_port))
    assert ours["content-security-policy"] == theirs["content-security-policy"]
    for path in ("/dashboard/", "/dashboard/index.html", "/dashboard/main.js"):
        assert page.request.get(device_port + path).status == 404


# The command


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a mock stand in for the desktop's opener")
def test_it_opens_the_link_that_it_prints(machine, clv):
    dashboard = machine.adopt(Dashboard(clv))
    assert dashboard.link.startswith("http://127.0.0.1:")
    wait_for(lambda: dashboard.opened.exists() and dashboard.opened.read_text() == dashboard.link, "the opener")


def test_it_refuses_a_taken_port_and_claude_code(clv, home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = clv.run("dashboard", "--no-open", "--port", str(taken.getsockname()[1]), check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "--port" in result.stderr

    home.env["CLAUDECODE"] = "1"
    result = clv.run("dashboard", "--no-open", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "CLAUDECODE" in result.stderr
