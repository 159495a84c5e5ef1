"""Against a stand-in for `systemd-inhibit`."""

import pytest
from harness.waiting import wait_for


@pytest.fixture
def at_work(clv, new_session):
    def start(config=""):
        # The machine that runs the tests may be low on battery.
        clv.configure(f"battery_floor = 0\n{config}")
        clv.start()
        clv.pair("phone")
        (session := new_session(clv)).event("UserPromptSubmit", prompt="Build it")
        return session

    return start


def wait_until(clv, is_inhibited):
    wait_for(lambda: (clv.home.path / "inhibited").exists() == is_inhibited, f"inhibited to be {is_inhibited}")


def test_awake_only_while_the_user_is_away_and_the_daemon_lives(clv, at_work):
    at_work()
    wait_until(clv, True)
    assert "a closed lid still sleeps" in clv.run("status").stdout
    clv.run("here")
    wait_until(clv, False)
    clv.run("away")
    wait_until(clv, True)
    clv.kill()
    wait_until(clv, False)


def test_the_end_of_the_turn_lets_it_sleep(clv, at_work):
    session = at_work()
    wait_until(clv, True)
    session.event("Stop")
    wait_until(clv, False)


def test_the_time_limit_lets_it_sleep(clv, at_work):
    at_work('keep_awake = "1s"')
    wait_for(lambda: clv.report("status")["daemon"]["sleep"] == "time_is_up", "the time to be up")
    wait_until(clv, False)
