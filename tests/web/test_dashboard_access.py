"""Who gets into `clv dashboard`, and the command itself."""

import socket
import sys
from urllib.parse import urlsplit

import pytest
from dashboard_driver import names
from harness.dashboard import Dashboard
from harness.waiting import wait_for
from playwright.sync_api import expect


@pytest.fixture
def page(dashboard_page):
    return dashboard_page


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
    console.allow("net::ERR_|status of 401")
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
