"""The dashboard says what is true now, in its own terms, whatever fails."""

import re

import pytest
from dashboard_driver import names, pair_in, panel, press, regenerate
from harness.client import Client
from harness.rokid import Rokid
from playwright.sync_api import expect


@pytest.fixture
def page(dashboard_page):
    return dashboard_page


def connect_glasses(page, machine):
    pair_in(page, "glasses", "Rokid")
    machine.adopt(Rokid(page.get_by_label("Link").input_value()))
    expect(page.get_by_role("heading", name="glasses is connected")).to_be_visible()


def expect_the_pages_own_terms(page):
    """A flag may stand only in a whole command, for what the page cannot do."""
    prose = page.evaluate("""() => {
        const main = document.querySelector("#panels").cloneNode(true);
        for (const code of main.querySelectorAll("code")) code.remove();
        return main.textContent;
    }""")
    assert re.findall(r"`|--[a-z]+|device \d", prose) == []
    expect(page.locator("#panels")).not_to_contain_text("clv pair")


def test_connected_ends_with_the_daemon_and_with_a_revoke(page, machine, clv, axe):
    connect_glasses(page, machine)
    clv.kill()
    expect(panel(page, "Pair a device")).to_contain_text("The daemon is not running")
    expect(page.get_by_role("heading", name="glasses is paired")).to_be_visible()
    axe(page)
    clv.start()
    expect(panel(page, "Pair a device")).to_contain_text("It is not connected now")
    expect(page.locator("#problems")).to_be_hidden()

    clv.run("revoke", "glasses")
    expect(page.get_by_label("Device name")).to_be_visible()
    expect_the_pages_own_terms(page)


def test_a_revoked_device_is_awaited_until_the_user_stops_that(page, machine, clv):
    Client(clv.report("pair", "script", "--app", "client")).close()
    expect(panel(page, "Devices")).to_contain_text("Last seen")
    press(page, "Revoke script")
    press(page.get_by_role("dialog"), "Revoke")
    expect(panel(page, "Devices")).to_contain_text("stays open until it learns")
    expect_the_pages_own_terms(page)
    press(page, "Stop waiting for script")
    expect(page.get_by_role("list", name="Revoked devices")).to_be_hidden()
    assert clv.report("status")["awaited"] == []


def test_a_frozen_daemon_is_not_called_stopped(page, machine, clv, console):
    console.allow("status of 422")
    connect_glasses(page, machine)
    clv.freeze()
    expect(page.locator("#daemon")).to_have_text("Daemon not answering")
    expect(panel(page, "Devices")).to_contain_text("Connection unknown")
    expect(page.get_by_role("heading", name="glasses is paired")).to_be_visible()
    regenerate(page, "glasses")
    expect(page.locator("#devices-error")).to_contain_text("does not answer")
    expect(page.locator("body")).not_to_contain_text("not running")
    clv.thaw()
    expect(page.get_by_role("heading", name="glasses is connected")).to_be_visible()
    expect(page.locator("#devices-error")).to_be_hidden()


def test_a_damaged_list_is_not_called_empty_and_its_messages_go_once_it_is_mended(page, clv):
    clv.pair("old")
    pair_in(page, "phone", "Web")
    expect(panel(page, "Devices")).to_contain_text("phone")
    file = clv.home.path / ".local/share/clairvoyant/devices.json"
    whole = file.read_text()
    file.write_text("{")
    expect(panel(page, "Pair a device")).to_contain_text("no device can connect")
    press(page, "Revoke old")
    press(page.get_by_role("dialog"), "Revoke")
    expect(panel(page, "Devices")).to_contain_text("That holds whatever")
    file.with_name("devices.last-good.json").write_text("{")
    expect(panel(page, "Devices")).to_contain_text("The list cannot be read")
    expect(page.locator("#findings")).to_contain_text("locked out")
    expect(page.locator("body")).not_to_contain_text(re.compile("(no device|none) is paired", re.IGNORECASE))
    expect_the_pages_own_terms(page)

    file.write_text(whole)
    expect(panel(page, "Devices")).to_contain_text("phone Never connected")
    # Among doctor's folded findings, the log still tells of it.
    stale = re.compile("That holds|locked out|cannot be read")
    expect(page.locator("body")).not_to_contain_text(stale, use_inner_text=True)
    expect(page.get_by_role("img", name="Pairing QR code")).to_be_visible()


def test_failed_requests_end_nothing_and_lose_no_code(new_page, dashboard, clv, console):
    console.allow("net::ERR_")
    page = new_page()
    page.route("**/session", lambda route: route.abort(), times=1)
    page.route("**/call", lambda route: route.abort(), times=1)
    page.goto(dashboard.link)
    expect(page.locator("#daemon")).to_have_text("Running")

    calls = []

    def fail_after_pairing(route):
        has_paired = "pair" in calls
        calls.append(route.request.post_data_json["call"])
        return route.abort() if has_paired else route.continue_()

    page.route("**/call", fail_after_pairing)
    pair_in(page, "phone", "Web")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator("#daemon")).to_be_hidden()
    page.unroute("**/call")
    expect(page.get_by_role("img", name="Pairing QR code")).to_be_visible()
    expect(page.get_by_text("Other findings")).to_be_visible()
    assert names(clv) == ["phone"]


def test_messages_name_what_the_page_has(page, clv, console):
    console.allow("status of 422")
    clv.pair("tablet", "--host", "192.168.77.7")
    expect(page.locator("#problems")).to_contain_text(
        "tablet dials 192.168.77.7, which is no longer ours; press Regenerate"
    )
    expect(page.locator("#findings")).to_contain_text("tablet dials 192.168.77.7")
    page.get_by_text("Use another address").click()
    for name, app, address, words in [
        ("tablet", "Web", "", "already paired"),
        ("a", "Web", "desk:80", "no scheme or port"),
        ("a", "Omi", "", "leave the address empty"),
        ("a", "Rokid", "203.0.113.9", "give a LAN or tailnet address as its address"),
    ]:
        page.get_by_label("Address that the device dials").fill(address)
        pair_in(page, name, app)
        expect(panel(page, "Pair a device")).to_contain_text(words)
        expect_the_pages_own_terms(page)
