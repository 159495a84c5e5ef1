"""What a box does at boot when the daemon is down, has locked it out or has revoked it."""

import pytest
from harness.waiting import wait_for
from harness.xiaozhi import Firmware

MAKER = "mqtt.maker.example"


@pytest.fixture
def box(clv):
    """It has been used with its maker's cloud before."""
    return Firmware(clv.pair("box", "--app", "xiaozhi"), mqtt_endpoint=MAKER)


def token_of(box):
    return box.ota_url.rsplit("/", 1)[1]


def test_a_box_that_has_booted_once_never_falls_back_to_its_maker(machine, clv, box):
    for _ in range(2):
        box.power_on()
        assert box.screen == []
        assert machine.adopt(box.wake()).closed is None

    clv.kill()
    box.power_on()
    assert box.wake() is None
    assert (box.protocol, box.heard_by) == ("mqtt", [])
    assert len(box.screen) == 10
    assert all("/xiaozhi/ota/" in alert for alert in box.screen[:9])
    assert token_of(box)[:4] not in "".join(alert.partition("/xiaozhi/ota/")[2] for alert in box.screen)


def test_a_box_that_has_never_reached_the_daemon_does_fall_back(clv, box):
    clv.kill()
    box.power_on()
    box.wake()
    assert box.heard_by == [MAKER]


def test_a_url_from_before_the_dashes_still_works(machine, box):
    box.ota_url = box.ota_url.split("/xiaozhi/ota/")[0] + f"/xiaozhi/ota/{token_of(box)}"
    box.power_on()
    assert machine.adopt(box.wake()).closed is None


def test_a_box_that_boots_in_a_lock_out_works_once_that_ends(machine, clv, box):
    file = clv.home.path / ".local/share/clairvoyant/devices.json"
    whole = file.read_text()
    file.write_text(whole[:-5])
    box.power_on()
    assert box.screen == []
    assert machine.adopt(box.wake()).closed == 1013

    file.write_text(whole)
    assert machine.adopt(box.wake()).closed is None
    assert box.heard_by == []


def test_a_revoked_box_that_boots_is_left_with_no_server(clv, box):
    box.power_on()
    clv.run("revoke", "box")
    box.stored["mqtt"]["endpoint"] = MAKER

    box.power_on()
    assert box.wake() is None
    assert (box.heard_by, box.stored["websocket"]["token"]) == ([], "")
    assert box.screen == ["server not found"]
    wait_for(lambda: clv.report("status")["daemon"]["listening"] == [], "the port to close")


def test_a_box_that_is_revoked_before_its_hello_hears_nothing(machine, clv, box):
    box.power_on()
    clv.pair("other")
    clv.run("notify", "A secret")
    late = machine.adopt(box.wake(before_hello=lambda: clv.run("revoke", "box")))
    assert wait_for(lambda: late.closed, "the close") == 4401
    assert "secret" not in late.describe()
