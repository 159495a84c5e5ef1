"""`clv proxy` and nginx, between a phone and a desk that cannot reach each other."""

import json
import re
import socket
import ssl
from contextlib import closing
from http.client import HTTPSConnection
from pathlib import Path

import pytest
from harness.client import Client
from harness.dashboard import Dashboard
from harness.dial import dial
from harness.rokid import Rokid
from harness.waiting import PATIENCE, wait_for
from namespaces import Namespace

DOCS = Path(__file__).parents[2] / "docs/remote.md"


@pytest.fixture
def proxied(own, desk, clv, new_clv, serve):
    """The glasses' Wi-Fi, and the options of the `clv pair` line that the proxy printed."""
    box, wifi = own(Namespace()), own(Namespace())
    desk.cable("tailscale0", "100.70.1.2", box, "100.70.1.3")
    box.cable("wlan0", "192.168.5.1", wifi, "192.168.5.50")
    box.cable("eth0", "203.0.113.1", wifi, "203.0.113.50")
    clv.start(4400, host=None)
    with box.entered():
        proxy = serve(new_clv().home, clv.executable, "proxy", "100.70.1.2:4400")
    line = next(line for line in proxy.stdout if "clv pair" in line).split()
    assert line[:4] == ["clv", "pair", "--app", "rokid"]
    return wifi, line[4:]


def test_glasses_answer_through_the_proxy_also_after_a_restart(own, clv, proxied, new_session):
    wifi, options = proxied
    link = clv.pair("glasses", "--app", "rokid", *options)
    assert link.startswith("clairvoyant://pair?host=192.168.5.1&port=4317&")
    with wifi.entered():
        glasses = own(Rokid(link))
    session = new_session(clv)
    hook = session.ask_to_run("make first")
    glasses.decide("allow")
    assert hook.behavior() == "allow"

    clv.kill()
    with wifi.entered(), socket.create_connection(("192.168.5.1", 4317), PATIENCE) as early:
        assert hangs_up_on_plain_text(early)
    clv.start(4400, host=None)

    with wifi.entered():
        glasses.connect()
    hook = session.ask_to_run("make second")
    assert "make second" in glasses.decide("deny")
    assert hook.behavior() == "deny"


def test_regenerating_keeps_the_proxy(own, clv, proxied):
    wifi, options = proxied
    clv.pair("glasses", "--app", "rokid", *options)
    link = own(Dashboard(clv, "--no-open")).regenerate("glasses", "rokid")["url"]
    assert link.startswith("clairvoyant://pair?host=192.168.5.1&port=4317&")
    with wifi.entered():
        own(Rokid(link))


def hangs_up_on_plain_text(connection):
    connection.sendall(b"GET / HTTP/1.1\r\nhost: box\r\n\r\n")
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def test_tls_passes_through_and_public_plain_text_does_not(own, clv, proxied, new_session, monkeypatch, tmp_path):
    wifi, options = proxied
    pairing = clv.report("pair", "script", "--app", "client", *options)
    monkeypatch.setenv("SSL_CERT_FILE", str(clv.export_certificate(tmp_path)))
    with wifi.entered():
        client = own(Client(pairing))
        for address, is_refused in (("192.168.5.1", False), ("203.0.113.1", True)):
            with socket.create_connection((address, 4317), PATIENCE) as connection:
                assert hangs_up_on_plain_text(connection) == is_refused
    hook = new_session(clv).ask_to_run("ls")
    client.decide("allow")
    assert hook.behavior() == "allow"


@pytest.fixture
def internet(own, desk, phone, clv, serve, monkeypatch):
    """Where the daemon is https://203.0.113.1, behind nginx with the configuration from the docs."""
    desk.cable("eth0", "203.0.113.1", outside := own(Namespace()), "203.0.113.50")
    root = clv.home.root
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = f"-addext subjectAltName=IP:203.0.113.1 -keyout {root}/privkey.pem -out {root}/fullchain.pem"
    clv.home.run("openssl", *request.split(), *files.split())
    monkeypatch.setenv("SSL_CERT_FILE", f"{root}/fullchain.pem")
    site = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)[1].replace("/etc/ssl/clv", str(root))
    folders = "".join(f"{it}_temp_path {root}/tmp;" for it in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; user root; pid {root}/nginx.pid; events {{}}"
    (root / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {site} }}")
    serve(clv.home, "/usr/sbin/nginx", "-e", "stderr", "-c", root / "nginx.conf")
    wait_for((root / "nginx.pid").exists, "nginx to start")
    clv.start(4317, "--advertise-url", "https://203.0.113.1", host=None)
    return outside


def hello(place, token):
    with place.entered():
        connection = dial("wss://203.0.113.1/ws")
    connection.send(json.dumps({"type": "hello", "token": token}))
    return connection


def test_the_rokid_fallback_and_a_client_come_through_nginx(own, clv, internet, new_session):
    glasses = clv.report("pair", "glasses", "--app", "rokid")
    assert glasses["url"] == (
        f"clairvoyant://pair?host=192.168.1.20&port=4317&token={glasses['token']}&fhost=203.0.113.1&fport=443&ftls=1"
    )
    assert json.loads(own(hello(internet, glasses["token"])).recv(PATIENCE)) == {"type": "ready"}

    pairing = clv.report("pair", "script", "--app", "client")
    with internet.entered():
        client = own(Client(pairing))
    hook = new_session(clv).ask_to_run("ls")
    client.decide("allow")
    assert hook.behavior() == "allow"


def test_the_web_apps_stream_comes_through_nginx(own, clv, internet, new_session):
    def request(method, path, message=None, **headers):
        connection = own(HTTPSConnection("203.0.113.1", timeout=PATIENCE, context=ssl.create_default_context()))
        with internet.entered():
            connection.request(method, path, message and json.dumps(message), headers)
        return own(connection.getresponse())

    pairing = clv.report("pair", "phone")
    assert pairing["url"] == f"https://203.0.113.1/#token={pairing['token']}"
    assert "fingerprint" not in pairing
    assert b"Clairvoyant" in request("GET", "/").read()

    stream = request("POST", "/events", {"type": "hello", "protocol": 2, "token": pairing["token"]})
    messages = (json.loads(line.removeprefix(b"data:")) for line in stream if line.startswith(b"data:"))
    secret = next(messages)["secret"]
    hook = new_session(clv).ask_to_run("ls")
    prompt = next(message for message in messages if message["type"] == "permission_request")
    answer = {"type": "permission_response", "session": prompt["session"], "id": prompt["id"], "decision": "allow"}
    assert request("POST", "/send", answer, authorization=f"Bearer {secret}").status == 202
    assert hook.behavior() == "allow"


def test_bad_tokens_wait_while_a_good_one_from_the_same_address_gets_in(own, clv, internet):
    token = clv.report("pair", "glasses", "--app", "rokid")["token"]
    guesses = [own(hello(internet, f"guess{number}")) for number in range(12)]
    wait_for(lambda: "answered slowly" in clv.describe(), "the daemon to slow down")

    with closing(hello(internet, token)) as good:
        assert json.loads(good.recv(PATIENCE)) == {"type": "ready"}

    with pytest.raises(TimeoutError):
        guesses[-1].recv(0)
    assert json.loads(guesses[-1].recv(PATIENCE)) == {"type": "session_list", "sessions": []}
    assert json.loads(guesses[-1].recv(PATIENCE))["code"] == "bad_token"
