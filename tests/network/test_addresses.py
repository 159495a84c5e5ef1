"""Who may speak plain text, by the address that they come from. Every address is on the namespace's own loopback."""

import http.client
import json
import os
import socket
import ssl
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from harness.clv import Clv
from harness.home import Home
from harness.waiting import PATIENCE
from namespaces import Namespace
from websockets.sync.client import connect

PORT = 4317
APPS = {"web": 2, "client": 2, "rokid": 1, "g2": 2}
LOOPBACK = ["127.0.0.1", "::1"]
PRIVATE = ["192.168.7.2", "100.64.0.2", "fd00::2"]
PUBLIC = ["203.0.113.2", "2001:db8::2"]


@pytest.fixture(scope="module")
def own_network():
    with closing(Namespace()) as namespace, namespace.entered():
        yield


@pytest.fixture(scope="module")
def clv(own_network):
    for address in PRIVATE + PUBLIC:
        subprocess.run(["ip", "address", "add", address, "dev", "lo", *["nodad"] * (":" in address)], check=True)
    with (
        tempfile.TemporaryDirectory(prefix="clv", dir="/tmp") as root,
        closing(Clv(Home(Path(root).resolve()), Path(os.environ["CLV_BIN"]))) as clv,
    ):
        clv.start(PORT, host=None)
        yield clv


@pytest.fixture(scope="module")
def tokens(clv):
    return {app: clv.report("pair", app, "--app", app, "--host", PRIVATE[0])["token"] for app in APPS}


@pytest.fixture(scope="module")
def tls(clv, tokens):
    """Trusts the daemon's certificate alone, for the host in its links."""
    stored = json.loads((clv.home.path / ".local/share/clairvoyant/certificate.json").read_text())
    return ssl.create_default_context(cadata=stored["certificate"])


def dial(address, tls=None):
    plain = socket.create_connection((address, PORT), PATIENCE, source_address=(address, 0))
    return tls.wrap_socket(plain, server_hostname=PRIVATE[0]) if tls else plain


def request(address, method, path, body=None, tls=None, **headers):
    connection = http.client.HTTPConnection(address, PORT)
    connection.sock = dial(address, tls)
    connection.request(method, path, body and json.dumps(body), headers)
    return connection.getresponse()


def first_event(response):
    return json.loads(response.readline().removeprefix(b"data: "))


def outcome(message):
    return message.get("code", message["type"])


def over_websocket(address, token, protocol, tls=None):
    trust = {"ssl": tls} if tls else {}
    with connect(f"{'wss' if tls else 'ws'}://{PRIVATE[0]}/ws", sock=dial(address), **trust) as websocket:
        websocket.send(json.dumps({"type": "hello", "token": token, "protocol": protocol}))
        return outcome(json.loads(websocket.recv(PATIENCE)))


def over_events(address, token, tls=None):
    with request(address, "POST", "/events", {"type": "hello", "token": token}, tls) as response:
        return outcome(first_event(response))


def outcomes(address, tokens, tls=None):
    websockets = {app: over_websocket(address, tokens[app], protocol, tls) for app, protocol in APPS.items()}
    return websockets | {"events": over_events(address, tokens["web"], tls)}


ALL_IN = {"web": "ready", "client": "ready", "rokid": "ready", "g2": "ready", "events": "stream"}
NONE_IN = dict.fromkeys(ALL_IN, "tls_required")


@pytest.mark.parametrize("address", LOOPBACK + PRIVATE + PUBLIC)
def test_tls_works_from_anywhere(address, tokens, tls):
    assert outcomes(address, tokens, tls) == ALL_IN
    assert request(address, "GET", "/", tls=tls).status == 200


@pytest.mark.parametrize("address", LOOPBACK)
def test_plain_text_from_loopback_works_for_all(address, tokens):
    assert outcomes(address, tokens) == ALL_IN
    assert request(address, "GET", "/").status == 200


@pytest.mark.parametrize("address", PRIVATE)
def test_plain_text_from_a_private_address_works_for_rokid_and_g2_alone(address, tokens):
    assert outcomes(address, tokens) == NONE_IN | {"rokid": "ready", "g2": "ready"}
    assert over_websocket(address, tokens["g2"], 1) == "wrong_protocol"
    assert over_websocket(address, tokens["client"], 1) == "tls_required"
    assert over_events(address, tokens["rokid"]) == "wrong_protocol"


@pytest.mark.parametrize("address", PUBLIC)
def test_plain_text_from_a_public_address_works_for_nobody_and_tells_no_token_from_another(address, tokens):
    assert outcomes(address, tokens) == outcomes(address, dict.fromkeys(APPS, "wrong")) == NONE_IN


@pytest.mark.parametrize("address", PRIVATE + PUBLIC)
def test_a_streams_secret_needs_tls_too(address, tokens, tls):
    with request(address, "POST", "/events", {"type": "hello", "token": tokens["web"]}, tls) as stream:
        bearer = f"Bearer {first_event(stream)['secret']}"
        assert request(address, "POST", "/send", {"type": "ping"}, Authorization=bearer).status == 401
        assert request(address, "POST", "/send", {"type": "ping"}, tls, Authorization=bearer).status == 202


@pytest.mark.parametrize("address", PRIVATE + PUBLIC)
@pytest.mark.usefixtures("tokens")
def test_the_page_redirects_to_https(address):
    host = f"[{address}]" if ":" in address else address
    response = request(address, "GET", "/")
    assert (response.status, response.headers["location"]) == (307, f"https://{host}:{PORT}/")
    assert "default-src 'none'" in response.headers["content-security-policy"]


@pytest.mark.parametrize("address", PRIVATE + PUBLIC)
@pytest.mark.usefixtures("tokens")
def test_only_the_g2_app_is_served_in_plain_text_and_only_to_a_private_address(address):
    files = ["/g2/", "/g2/main.js", "/g2/style.css", "/styles/theme.css", "/vendor/even_hub_sdk/index.js"]
    assert {request(address, "GET", path).status for path in files} == {200 if address in PRIVATE else 307}
    assert request(address, "GET", "/app/main.js").status == 307


@pytest.mark.parametrize("address", PRIVATE + PUBLIC)
def test_a_recording_in_plain_text_is_taken_from_g2_alone_and_only_from_a_private_address(address, tokens):
    status = {
        app: request(address, "POST", "/transcribe", Authorization=f"Bearer {tokens[app]}").status for app in APPS
    }
    assert [app for app in APPS if status[app] != 401] == (["g2"] if address in PRIVATE else [])
