"""The life of the .deb, for an unprivileged user with a real `systemd --user` and the real Claude Code."""

import os
import signal
from pathlib import Path

from harness.waiting import wait_for
from system import Session, run

ENABLED_FOR_ALL = Path("/etc/systemd/user/default.target.wants/clv.service")


def is_newer(program):
    return program.read_bytes().endswith(b"newer\n")


def test_from_install_through_crash_and_upgrade_to_removal(user, deb, packages):
    user.log_in()
    run("dpkg", "--install", deb)
    user.clv.run("setup")
    session = Session(user)
    session.allow_on_glasses("installed")

    crashed = user.daemon()
    os.kill(crashed, signal.SIGKILL)
    assert user.daemon() != crashed
    session.allow_on_glasses("restarted")

    hook = user.home.path / ".local/share/clairvoyant/clv-hook"
    assert not is_newer(Path(f"/proc/{user.daemon()}/exe"))
    run("dpkg", "--install", *packages.glob("newer/*.deb"))
    wait_for(lambda: is_newer(hook), "the hook of the newer package")
    assert is_newer(Path(f"/proc/{user.daemon()}/exe"))
    session.allow_on_glasses("upgraded")

    run("dpkg", "--remove", "clv")
    wait_for(lambda: user.systemctl("is-active", "clv") == "inactive", "the service to stop")
    assert user.has_hook()
    silent = user.home.run(hook, "--wait")
    assert silent.stdout + silent.stderr == ""
    session.allow_in_terminal("removed")


def test_a_login_after_installing_is_enough(user, deb):
    def home():
        return run("find", user.home.path, "-printf", "%p %s %T@\n").stdout

    before = home()
    run("dpkg", "--install", deb)
    assert home() == before

    user.log_in()
    wait_for(user.has_hook, "the service to register the hook")
    Session(user).allow_on_glasses("logged-in")


def test_a_login_does_not_put_back_a_removed_hook(user, deb):
    run("dpkg", "--install", deb)
    user.log_in()
    wait_for(user.has_hook, "the service to register the hook")
    user.clv.run("uninstall-hook")

    user.log_out()
    user.log_in()
    user.daemon()
    user.log_out()  # whatever the service does at its start is done by now
    assert not user.has_hook()


def test_uninstall_lasts_though_the_package_stays_and_setup_undoes_it(user, deb):
    run("dpkg", "--install", deb)
    user.log_in()
    user.clv.run("setup")
    assert user.clv.run("uninstall").stdout.endswith("  sudo apt remove clv\n")

    user.log_out()
    user.log_in()
    assert user.systemctl("is-active", "clv") == "inactive"
    assert not user.has_hook()

    user.clv.run("setup")
    user.daemon()
    assert user.has_hook()


def test_an_upgrade_respects_an_administrator_who_disabled_the_service(deb, packages):
    run("dpkg", "--install", deb)
    run("systemctl", "--global", "disable", "clv")
    run("dpkg", "--install", *packages.glob("newer/*.deb"))
    assert not ENABLED_FOR_ALL.is_symlink()


def test_purging_leaves_nothing(deb):
    run("dpkg", "--install", deb)
    assert ENABLED_FOR_ALL.exists()
    run("dpkg", "--purge", "clv")
    assert run("find", "/etc/systemd", "/var/lib/systemd", "/usr/bin", "-name", "clv*").stdout == ""


def test_systemd_finds_no_fault_in_the_unit(user, deb):
    user.log_in()
    run("dpkg", "--install", deb)
    # Without the flag, a misspelt key is only a warning.
    verdict = user.home.run("systemd-analyze", "--user", "verify", "--recursive-errors=no", "clv.service")
    assert verdict.stdout + verdict.stderr == ""
