"""Against a stand-in for `tailscale`, which keeps settings and forwards nothing."""

import json

import pytest
from harness.client import Client
from harness.dashboard import Dashboard
from harness.home import merge_json, read_json
from harness.waiting import wait_for

NAME = "desk.tail0.ts.net"
RUNNING = {"BackendState": "Running", "Self": {"DNSName": f"{NAME}."}, "CertDomains": [NAME]}
USERS_OWN = {
    "TCP": {"443": {"HTTPS": True}},
    "Web": {f"{NAME}:443": {"Handlers": {"/wiki": {"Proxy": "http://127.0.0.1:3000"}}}},
}


class Tailscale:
    def __init__(self, clv):
        self._file = clv.home.path / "tailscale.json"
        self.set(status=RUNNING, serve={})

    def set(self, **state):
        merge_json(self._file, state)

    def served(self):
        return read_json(self._file)["serve"]


@pytest.fixture
def tailscale(clv, phone):
    return Tailscale(clv)


def test_serve_stays_on_the_tailnet_and_ends_with_the_daemon(clv, tailscale):
    clv.start(4317, "--tailscale", host=None)
    assert tailscale.served() == {}

    assert clv.pair("phone").startswith(f"https://{NAME}/#token=")

    site = {f"{NAME}:443": {"Handlers": {"/": {"Proxy": "http://127.0.0.1:4317"}}}}
    assert tailscale.served() == {"TCP": {"443": {"HTTPS": True}}, "Web": site}
    assert f"open to your tailnet at https://{NAME}/" in clv.run("status").stdout
    assert NAME not in clv.run("doctor", check=False).stdout
    clv.daemon.terminate()
    clv.daemon.wait()
    assert tailscale.served() == {}


def test_regenerating_keeps_the_tailnet_address(own, clv, tailscale):
    clv.start(4317, "--tailscale", host=None)
    clv.pair("phone")
    pairing = own(Dashboard(clv, "--no-open")).regenerate("phone", "web")
    assert pairing["url"] == f"https://{NAME}/#token={pairing['token']}"
    assert "press Regenerate beside phone, and give 192.168.1.20 as its address" in pairing["notes"]


def test_funnel_exposes_nothing_of_the_users_and_uninstall_undoes_it(clv, tailscale):
    tailscale.set(serve=USERS_OWN)
    clv.start(4317, "--funnel", host=None)

    said = clv.run("pair", "glasses", "--app", "rokid").stdout

    assert f"&fhost={NAME}&fport=8443&ftls=1" in said
    assert "whole internet" in said
    assert tailscale.served()["AllowFunnel"] == {f"{NAME}:8443": True}
    clv.kill()
    clv.run("uninstall")
    assert tailscale.served() == USERS_OWN


@pytest.mark.parametrize("is_published_anew", [False, True])
def test_our_entry_goes_after_the_machine_was_renamed(clv, tailscale, is_published_anew):
    tailscale.set(serve=USERS_OWN)
    clv.start(4317, "--funnel", host=None)
    clv.pair("phone")
    clv.kill()
    tailscale.set(status=RUNNING | {"Self": {"DNSName": "attic.tail0.ts.net."}})
    if is_published_anew:
        clv.start(4317, "--funnel", host=None)
        wait_for(lambda: "attic.tail0.ts.net:8443" in tailscale.served()["Web"], "the new name")
        clv.kill()

    assert "Removed our entry" in clv.run("uninstall").stdout
    assert tailscale.served() == USERS_OWN


def test_the_config_decides_after_a_crash(clv, tailscale):
    def restart(mode):
        clv.kill()
        clv.configure(f"Tailscale = {json.dumps(mode)}")
        clv.start(4317, host=None)

    restart("Funnel")
    clv.pair("phone")
    assert "AllowFunnel" in tailscale.served()
    restart("serve")
    wait_for(lambda: set(tailscale.served()) == {"TCP", "Web"}, "Funnel to close")
    restart(False)
    wait_for(lambda: tailscale.served() == {}, "our entry to go")
    [problem] = clv.report("status")["problems"]
    assert problem.startswith(f"phone dials https://{NAME}/, which is no longer ours")


@pytest.mark.parametrize(
    ("state", "remedy"),
    [
        ({"status": {"BackendState": "Stopped"}}, "tailscale up"),
        ({"status": RUNNING | {"CertDomains": None}}, "HTTPS certificates"),
        ({"trouble": "denied"}, "--operator"),
        ({"trouble": "app"}, "Failed to load preferences"),
        ({"trouble": "consent"}, "run `tailscale funnel 4317` once"),
    ],
)
def test_trouble_is_named_and_mends_by_itself(desk, clv, tailscale, state, remedy):
    tailscale.set(**state)
    clv.start(4317, "--funnel", host=None)

    said = clv.run("pair", "phone").stdout

    assert remedy in said
    assert "https://192.168.1.20:4317/#" in said
    assert remedy in clv.report("status")["problems"][0]
    tailscale.set(status=RUNNING, trouble=None)
    desk.ip("address add 100.70.1.2/32 dev wlan0")
    wait_for(lambda: clv.report("status")["daemon"]["public_url"] == f"https://{NAME}/", "the daemon to try again")


def test_a_frozen_tailscale_stops_no_approval(own, clv, tailscale, new_session):
    pairing = clv.report("pair", "script", "--app", "client", "--host", "127.0.0.1")
    tailscale.set(trouble="hang")
    clv.start(0, "--tailscale")
    wait_for((clv.home.path / "hanging").exists, "the daemon to call it")

    client, hook = own(Client(pairing)), new_session(clv).ask_to_run("ls")
    client.decide("allow")

    assert hook.behavior() == "allow"


def test_setup_saves_the_route_and_keeps_the_rest(clv, tailscale):
    file = clv.configure('# Mine\nAdvertise-URL = "https://old.example"  # the VPS\nport = 4400\n')
    try:
        clv.run("setup", "--advertise-url", "https://new.example")
        assert file.read_text() == '# Mine\nAdvertise-URL = "https://new.example/"  # the VPS\nport = 4400\n'
        assert "whole internet" in clv.run("setup", "--funnel").stdout
        assert file.read_text().endswith('port = 4400\ntailscale = "funnel"\n')
        assert clv.pair("phone").startswith(f"https://{NAME}/#")
    finally:
        clv.run("uninstall")
    assert tailscale.served() == {}


def test_funnel_stays_open_only_for_a_revoked_device_that_returns_that_way(own, clv, tailscale):
    clv.start(4317, "--funnel", host=None)
    near = clv.report("pair", "near", "--app", "client", "--host", "127.0.0.1")
    far = clv.report("pair", "far", "--app", "client")
    for pairing in (near, near | {"token": far["token"]}):
        Client(pairing).close()
    wait_for(lambda: clv.report("status")["daemon"]["connected"] == [], "both to go")

    clv.run("revoke", "near")
    assert "--no-wait" in clv.run("revoke", "far").stderr
    assert [it["name"] for it in clv.report("status")["awaited"]] == ["near", "far"]
    assert "AllowFunnel" in tailscale.served()

    clv.run("revoke", "far", "--no-wait")
    wait_for(lambda: tailscale.served() == {}, "Funnel to close")
    assert clv.report("status")["daemon"]["listening"] != []

    assert "No longer waiting" in clv.run("uninstall").stdout
    assert clv.report("status")["daemon"]["listening"] == []
