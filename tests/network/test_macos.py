"""With the rules of macOS, which CLV_AS_MACOS has a debug build follow, and stand-ins for that system's programs."""

import json

import pytest
from harness.waiting import wait_for

PROGRAMS = {
    "scutil": '[ "$*" = "--get LocalHostName" ] && echo Desk-Mac',
    "pgrep": '[ "$*" = "-x Tailscale" ] && [ -f "$HOME/tailscale-runs" ] && echo 501',
}


@pytest.fixture
def mac(clv, phone):
    clv.home.env["CLV_AS_MACOS"] = "1"
    for name, script in PROGRAMS.items():
        (clv.home.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (clv.home.bin / name).chmod(0o755)
    return clv


def test_the_macs_own_name_is_used_without_being_looked_up(mac):
    # Nothing here could resolve it.
    mac.start(4317, host=None)
    assert mac.pair("phone").startswith("https://desk-mac.local:4317/#")
    assert mac.report("status")["problems"] == []


def test_asking_about_tailscale_does_not_start_its_app(desk, mac):
    app = mac.home.path / "Applications/Tailscale.app/Contents/MacOS/Tailscale"
    app.parent.mkdir(parents=True)
    (mac.home.bin / "tailscale").rename(app)
    name = "desk.tail0.ts.net"
    status = {"BackendState": "Running", "Self": {"DNSName": name}, "CertDomains": [name]}
    (mac.home.path / "tailscale.json").write_text(json.dumps({"status": status, "serve": {}}))
    runs = mac.home.path / "tailscale-runs"
    mac.start(4317, "--tailscale", host=None)

    assert "the Tailscale app is not running" in mac.run("pair", "phone").stdout
    mac.run("doctor", check=False)
    assert not runs.exists()

    runs.touch()
    desk.ip("address add 100.70.1.2/32 dev wlan0")
    wait_for(lambda: mac.report("status")["daemon"]["public_url"] == f"https://{name}/", "the daemon to try again")
