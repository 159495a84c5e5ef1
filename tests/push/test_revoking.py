"""Push targets while devices are locked out, and after a revoke."""

from harness.waiting import wait_for
from test_web_push import subscribe


def test_no_device_is_pushed_to_in_a_lock_out_and_none_loses_its_subscription(clv, client, service, ntfy):
    subscribe(client, service)
    clv.run("push", "add", f"{ntfy.url}/spare")
    clv.run("push", "add", f"{ntfy.url}/topic")
    file = clv.home.path / ".local/share/clairvoyant/devices.json"
    whole = file.read_text()
    file.write_text(whole[:-5])
    wait_for(lambda: "every device is locked out" in clv.describe(), "the lock-out")

    assert "client" not in clv.run("push", "test").stdout
    clv.run("push", "remove", "ntfy")
    assert len(service.deliveries) == 1

    file.write_text(whole)
    assert [target["name"] for target in clv.report("push", "list")] == ["client", "ntfy-2"]


def test_a_device_that_is_revoked_in_a_lock_out_gets_no_push_after_it(machine, clv, client, service, ntfy, session):
    subscribe(client, service)
    clv.pair("other")
    clv.run("push", "add", f"{ntfy.url}/topic", "--details")
    file = clv.home.path / ".local/share/clairvoyant/devices.json"
    whole = file.read_text()
    file.write_text(whole[:-5])

    said = clv.run("revoke", "client").stderr
    assert "it still gets your commands" in said
    assert "`clv push remove ntfy`" in said
    file.write_text(whole)
    wait_for(lambda: "ends the lock-out" in clv.describe(), "the mending")

    session.ask_to_run("git push")
    ntfy.event("topic", message="Bash: git push")
    assert len(service.deliveries) == 1
