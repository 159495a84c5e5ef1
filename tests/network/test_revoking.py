"""A revoke that the data folder will not take, and the commands that restart or remove the service."""

from harness.waiting import wait_for


def test_no_restart_gives_a_device_its_access_back(clv):
    data, own = clv.home.path / ".local/share/clairvoyant", clv.home.path / ".clairvoyant"
    try:
        clv.run("setup", "--host", "127.0.0.1", "--port", "4317")
        clv.pair("lost")
        whole = (data / "devices.json").read_text()
        (data / "devices.json").write_text(whole[:-5])
        # A file where a folder belongs stops even root.
        (data / "revoked").rmdir()
        for folder in (data, own):
            (folder / "revoked").touch()

        assert "UNTIL THE DAEMON IS STOPPED" in clv.run("revoke", "lost", check=False).stderr
        assert "nothing was restarted" in clv.run("service", "restart", check=False).stderr

        (own / "revoked").unlink()
        wait_for(lambda: (own / "revoked").is_dir() and any((own / "revoked").iterdir()), "the spare record")
        clv.run("service", "restart")
        (data / "devices.json").write_text(whole)
        assert clv.report("devices") == []
    finally:
        clv.run("uninstall", "--purge")
    assert not data.exists()
    assert not (own / "revoked").exists()
