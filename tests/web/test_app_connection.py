"""Pairing, and telling the truth when the connection is not there."""

import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

import app_scenes as scenes
import pytest
from app_driver import CUT_OFF, button, card, open_session, wait_until_connected, wait_until_loaded
from harness.waiting import wait_for
from playwright.sync_api import expect

UNLOCK = "document.dispatchEvent(new Event('visibilitychange'))"
# As Safari does from 26.4 on (WebKit bug 322545).
HOLD_BACK_THE_LAST_PIECE = """
const body = Object.getOwnPropertyDescriptor(Response.prototype, "body").get;
Object.defineProperty(Response.prototype, "body", { get() {
    let held;
    const transform = (piece, stream) => { if (held) stream.enqueue(held); held = piece; };
    return body.call(this)?.pipeThrough(new TransformStream({ transform, flush: (stream) => stream.enqueue(held) }));
} });
"""


class Network:
    """A way to the daemon on loopback that can fail without a word, as Wi-Fi does."""

    def __init__(self, link):
        self._port = urlsplit(link).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._live = set()
        self._dead = set()
        self._is_up = True
        self.link = link.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        threading.Thread(target=self._accept, daemon=True).start()

    def fail(self):
        """Open connections carry nothing more, and new ones are turned away."""
        self._is_up = False
        self._dead |= self._live
        self._live = set()

    def restore(self):
        self._is_up = True

    def end_dead_connections(self):
        """As a long absence does. A browser would otherwise load a page over one that it had kept."""
        for dead in self._dead:
            with suppress(OSError):
                dead.shutdown(socket.SHUT_RDWR)

    def describe(self):
        return f"up: {self._is_up}"

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if not self._is_up:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._live |= {near, far}
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if source in self._live:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def network(machine, pair, console):
    console.allow(CUT_OFF)
    return machine.adopt(Network(pair()))


def test_the_token_leaves_the_address_and_is_in_no_url(new_page, pair):
    page, link, urls = new_page(), pair(), []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(link)
    wait_until_connected(page)
    home, token = link.split("#token=")
    assert page.url == home
    assert all(url.startswith(home) and token not in url for url in urls)

    # As from the home screen, and then from a link that is out of date.
    for address in (home, f"{home}#token={'0' * len(token)}"):
        page.goto("about:blank")
        page.goto(address)
        wait_until_connected(page)


def test_an_app_added_on_ios_is_paired_though_its_storage_is_new(new_page, pair):
    safari, installed = new_page(), new_page()
    safari.add_init_script("navigator.standalone = false; delete window.PushManager")
    installed.add_init_script("navigator.standalone = true")
    safari.goto(link := pair())
    # With our own certificate, the Home Screen would bring no alerts.
    expect(safari.get_by_role("main").get_by_text("Run clv push add on your computer.")).to_be_visible()
    button(safari, "Settings").click()
    expect(safari.get_by_text("Home Screen")).to_be_hidden()

    safari.goto(link := link.replace("https:", "http:"))
    expect(safari.get_by_role("main").get_by_text("Add this app to your Home Screen")).to_be_visible()
    wait_until_connected(safari)
    safari.goto("about:blank")
    safari.goto(link.split("#")[0])
    wait_until_connected(safari)
    manifest = safari.evaluate("fetch(document.querySelector('[rel=manifest]').href).then((it) => it.json())")
    assert "start_url" not in manifest

    assert "token" not in safari.url
    button(safari, "Settings").click()
    button(safari, "Add to the Home Screen").click()
    installed.goto(safari.evaluate("location.href"))
    wait_until_connected(installed)
    button(safari, "Close").click()
    expect(safari).to_have_url(link.split("#")[0])


def test_a_revoked_device_says_so_and_can_be_paired_again(clv, phone, pair, session, console):
    console.allow(CUT_OFF)
    spare = pair("spare")
    session.ask_to_run("cat secrets")
    button(card(phone), "Deny with reason").tap()
    phone.get_by_role("textbox").fill("private words")
    clv.run("revoke", "phone")
    expect(phone.get_by_role("heading", name="This device was revoked")).to_be_visible()
    assert "secrets" not in phone.content()
    expect(phone.get_by_text("clv pair phone --replace")).to_be_visible()
    wait_for(lambda: phone.evaluate("localStorage.length") == 0 and not phone.context.cookies(), "all to be wiped")
    expect(phone).to_have_title("Clairvoyant")

    phone.get_by_label("Or paste its link").fill("hello")
    button(phone, "Pair").tap()
    expect(phone.get_by_text("That is not a pairing link")).to_be_visible()
    phone.get_by_label("Or paste its link").fill(f" {spare} ")
    button(phone, "Pair").tap()
    card(phone, "cat secrets")


def test_a_link_that_this_computer_does_not_know_is_not_called_revoked(new_phone, pair):
    link = pair()
    mistyped = link[:-4] + "oops"
    phone = new_phone(link=mistyped)
    expect(phone.get_by_role("alert").first).to_contain_text("It may be mistyped")
    expect(phone.get_by_text("revoked")).to_have_count(0)
    expect(phone.locator("pre")).to_have_text("clv pair")

    phone.goto(link)
    wait_until_connected(phone)
    phone.goto(mistyped)
    expect(phone.get_by_label("Messages")).to_contain_text("keeps the pairing that it had")
    wait_until_connected(phone)


def test_a_phone_stays_paired_when_its_storage_is_emptied_and_not_when_it_forgets(phone, console):
    console.allow(CUT_OFF)
    wait_until_connected(phone)
    [cookie] = wait_for(phone.context.cookies, "the cookie")
    assert (cookie["path"], cookie["httpOnly"], cookie["secure"]) == ("/pairing", True, True)
    assert cookie["expires"] > time.time() + 300 * 24 * 3600
    phone.evaluate("localStorage.clear()")
    phone.route("**/pairing/cookie", lambda route: route.abort(), times=1)
    phone.reload()
    wait_until_connected(phone)

    button(phone, "Settings").tap()
    button(phone, "Forget this pairing").tap()
    phone.context.set_offline(True)
    button(phone, "Yes, forget it").tap()
    expect(phone.get_by_role("heading", name="Pair this device")).to_be_visible()
    phone.context.set_offline(False)
    phone.reload()
    expect(phone.get_by_role("heading", name="Pair this device")).to_be_visible()
    assert phone.context.cookies() == []


def test_a_card_comes_at_once_where_a_streamed_fetch_holds_its_last_piece_back(new_page, pair, session):
    safari = new_page()
    safari.add_init_script(HOLD_BACK_THE_LAST_PIECE)
    safari.goto(pair())
    wait_until_connected(safari)
    # With the clock stopped, no ping pushes the card through.
    safari.clock.install()
    safari.clock.pause_at(safari.evaluate("Date.now()") / 1000 + 1)
    session.ask_to_run("git push")
    expect(safari).to_have_title("(1) Clairvoyant")


def test_a_large_prompt_on_a_slow_link_is_waited_for(phone, session):
    wait_until_connected(phone)
    wait_until_loaded(phone)
    slow = {"offline": False, "latency": 0, "downloadThroughput": 100_000, "uploadThroughput": -1}
    devtools = phone.context.new_cdp_session(phone)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", slow)
    session.ask_for("Write", file_path=str(session.project / "data.txt"), content=("x" * 99 + "\n") * 3000)
    streams = []
    phone.on("request", lambda request: "/events/" in request.url and streams.append(request))
    phone.reload()
    wait_until_connected(phone)
    # The ping's answer waits behind the prompt, for longer than a ping is otherwise given.
    phone.evaluate(UNLOCK)
    card(phone)
    assert len(streams) == 1


def test_an_answer_that_hangs_on_a_live_connection_times_out(phone, session, console):
    console.allow(CUT_OFF)
    hook = session.ask_to_run("git push")
    asked = card(phone)
    phone.route("**/send", lambda route: "permission_response" in route.request.post_data or route.continue_())
    button(asked, "Allow").tap()
    expect(asked).to_contain_text("Your answer did not arrive")
    assert hook.is_waiting()


def test_it_catches_up_and_keeps_what_was_being_typed(machine, new_phone, network):
    phone = new_phone(link=network.link)
    wait_until_connected(phone)
    shop = scenes.begin(machine, "shop", "Cart", "Fix it")
    shop.say("Before the gap")
    kept, gone = shop.ask_to_run("git push"), shop.ask_to_run("git status")
    story = open_session(phone, "Cart")
    expect(phone.get_by_role("article")).to_have_count(2)
    phone.get_by_label("Follow-up").fill("And then")
    button(card(phone, "git push"), "Deny with reason").tap()
    reason = phone.get_by_label("What should Claude do instead?")
    reason.fill("Not yet")

    network.fail()
    gone.close()
    shop.say("During the gap")
    phone.evaluate(UNLOCK)
    expect(phone.get_by_text("Cannot reach your computer")).to_be_visible()
    expect(button(phone.get_by_role("article").filter(has_text="git push"), "Deny")).to_be_disabled()

    network.restore()
    expect(story.locator(".entry.text")).to_have_text(["Before the gap", "During the gap"])
    expect(phone.get_by_role("article")).to_have_count(1)
    expect(reason).to_be_focused()

    phone.reload()
    expect(phone.get_by_label("Follow-up")).to_have_value("And then")
    button(phone, "Deny").tap()
    assert kept.decision() == {"behavior": "deny", "message": "Not yet"}


def test_a_lost_answer_is_neither_shown_as_done_nor_sent_again(new_phone, network, session):
    phone = new_phone(link=network.link)
    hook = session.ask_to_run("git push")
    asked = card(phone)
    wait_until_loaded(phone)
    network.fail()
    button(asked, "Allow").tap()
    expect(asked).to_contain_text("Not confirmed yet")
    network.restore()
    expect(asked).to_contain_text("Your answer did not arrive")
    button(asked, "Deny").tap()
    assert hook.behavior() == "deny"


def test_a_pause_and_a_restart(clv, phone, session, console):
    console.allow(CUT_OFF)
    expect(phone.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    clv.run("pause")
    expect(phone.get_by_role("heading", name="Paused")).to_be_visible()
    clv.run("resume")
    wait_until_connected(phone)
    clv.kill()
    expect(phone.get_by_role("heading", name="Not connected")).to_be_visible()
    clv.start(urlsplit(phone.url).port)
    hook = session.ask_to_run("ls")
    button(card(phone), "Allow").tap()
    assert hook.behavior() == "allow"


def test_more_tabs_than_the_browser_has_connections(phone, session):
    wait_until_connected(phone)
    tabs = [phone]
    for _ in range(6):
        tabs.append(phone.context.new_page())
        tabs[-1].goto(phone.url)
        wait_until_connected(tabs[-1])
    hook = session.ask_to_run("ls")
    card(tabs[-1])
    button(phone, "Use here").tap()
    button(card(phone), "Allow").tap()
    assert hook.behavior() == "allow"

    for tab in tabs[:-1]:
        tab.close()
    wait_until_connected(tabs[-1])
    expect(tabs[-1]).to_have_title("Clairvoyant")
