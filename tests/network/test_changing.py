"""Links that die, and addresses that change."""

import time
from contextlib import suppress
from pathlib import Path

from harness.client import Client
from harness.dashboard import Dashboard
from harness.rokid import READING_TIME, Rokid
from harness.waiting import wait_for


def connected(clv):
    return clv.report("status")["daemon"]["connected"]


def test_a_dead_link_is_noticed_and_loses_no_prompt(own, phone, new_clv, new_session):
    # One connection is silent when it dies, and one has a card on its way. The kernel times each differently.
    quiet, busy = new_clv(), new_clv()
    glasses = {}
    for clv in (quiet, busy):
        clv.start(host=None)
        link = clv.pair("glasses", "--app", "rokid")
        with phone.entered():
            glasses[clv] = own(Rokid(link))
    hooks = {quiet: new_session(quiet).ask_to_run("make before")}
    glasses[quiet].wait_for_card("make before")

    phone.ip("link set wlan0 down")
    hooks[busy] = new_session(busy).ask_to_run("make meanwhile")
    wait_for(lambda: all("glasses disconnected" in clv.describe() for clv in hooks), "both to notice", patience=60)
    phone.ip("link set wlan0 up")

    for clv, hook in hooks.items():
        assert connected(clv) == []
        with phone.entered():
            glasses[clv].connect()
        time.sleep(READING_TIME)  # the card that the app kept has been sent anew
        assert "make" in glasses[clv].decide("allow")
        assert hook.behavior() == "allow"


def test_the_daemon_comes_to_rest_with_a_device_connected(own, phone, clv):
    def wakings():
        threads = Path(f"/proc/{clv.daemon.pid}/task").glob("*/status")
        return [line for file in threads for line in file.read_text().splitlines() if "ctxt_switches" in line]

    def rests():
        with suppress(OSError):  # a thread ended meanwhile
            before = wakings()
            time.sleep(5)
            return wakings() == before
        return False

    clv.start(host=None)
    link = clv.pair("glasses", "--app", "rokid")
    with phone.entered():
        own(Rokid(link))
    wait_for(rests, "a spell with no waking")


def test_it_listens_on_its_host_whenever_that_is_ours(own, desk, phone, clv):
    def listens_only_there():
        return sorted(clv.report("status")["daemon"]["listening"]) == ["127.0.0.1:4317", "192.168.1.21:4317"]

    clv.start(4317, host="192.168.1.21")
    link = clv.pair("glasses", "--app", "rokid")
    assert not listens_only_there()

    desk.ip("address add 192.168.1.21/24 dev wlan0")
    wait_for(listens_only_there, "the daemon to take the new address")
    desk.ip("address flush dev wlan0")
    desk.ip("address add 192.168.1.21/24 dev wlan0")

    with phone.entered():
        own(Rokid(link))
    assert listens_only_there()


def test_status_and_doctor_name_an_address_that_we_have_lost(own, desk, phone, clv):
    clv.start(host=None)
    clv.pair("glasses", "--app", "rokid")
    clv.pair("far", "--host", "192.168.7.7", "--proxy-port", "4317")
    assert clv.report("status")["problems"] == []

    desk.ip("address flush dev wlan0")
    desk.ip("address add 192.168.1.99/24 dev wlan0")

    [problem] = clv.report("status")["problems"]
    assert problem.startswith("glasses dials 192.168.1.20, which is no longer ours")
    assert "dials 192.168.1.20, which this machine does not have now" in clv.run("doctor", check=False).stdout
    link = clv.pair("glasses", "--app", "rokid", "--replace")
    assert clv.report("status")["problems"] == []
    with phone.entered():
        own(Rokid(link))


def test_regenerating_follows_a_changed_address(own, desk, phone, clv):
    clv.start(host=None)
    clv.pair("glasses", "--app", "rokid")
    clv.pair("chosen", "--app", "rokid", "--host", "192.168.1.20")
    desk.ip("address flush dev wlan0")
    desk.ip("address add 192.168.1.99/24 dev wlan0")

    dashboard = own(Dashboard(clv, "--no-open"))
    assert dashboard.call("status")["problems"][0].endswith("no longer ours; press Regenerate beside glasses")
    for name in ("glasses", "chosen"):
        link = dashboard.regenerate(name, "rokid")["url"]
        assert "host=192.168.1.99&" in link
        with phone.entered():
            own(Rokid(link))


def test_a_network_with_only_ipv6(own, desk, phone, clv, new_session, monkeypatch, tmp_path):
    desk.ip("address flush dev wlan0")
    desk.cable("eth0", "fd00::20", phone, "fd00::50")
    clv.start(4317, host=None)
    link, pairing = clv.pair("glasses", "--app", "rokid"), clv.report("pair", "script", "--app", "client")
    assert link.startswith("clairvoyant://pair?host=[fd00::20]&port=4317&")
    assert pairing["url"] == "wss://[fd00::20]:4317/ws"

    monkeypatch.setenv("SSL_CERT_FILE", str(clv.export_certificate(tmp_path)))
    with phone.entered():
        glasses, client = own(Rokid(link)), own(Client(pairing))
    hook = new_session(clv).ask_to_run("ls")
    glasses.wait_for_card("ls")
    client.decide("allow")
    assert hook.behavior() == "allow"


def test_a_browser_gets_the_most_stable_name_that_resolves(desk, phone, clv, tmp_path):
    def link(hosts, announced=True):
        Path(file := tmp_path / "hosts").write_text(hosts)
        avahi = "mkdir /run/avahi-daemon && touch /run/avahi-daemon/socket" if announced else "true"
        machine = f'hostname desk && mount --bind {file} /etc/hosts && mount -t tmpfs none /run && {avahi} && "$@"'
        command = (clv.executable, "pair", "phone", "--replace")
        return clv.home.run("unshare", "--mount", "--uts", "sh", "-c", machine, "sh", *command).stdout

    status = '{"status": {"BackendState": "Running", "Self": {"DNSName": "desk.tail0.ts.net."}}}'
    (clv.home.path / "tailscale.json").write_text(status)
    desk.ip("address add 100.70.1.2/32 dev wlan0")

    assert "https://desk.tail0.ts.net:4317/#" in link("100.70.1.2 desk.tail0.ts.net\n192.168.1.20 desk.local\n")
    assert "https://desk.local:4317/#" in link("192.168.1.20 desk.local\n")
    assert "https://192.168.1.20:4317/#" in link("192.168.1.20 desk.local\n", announced=False)
    assert "https://192.168.1.20:4317/#" in link("192.168.1.77 desk.local\n")
