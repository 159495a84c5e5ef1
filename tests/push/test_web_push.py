"""Against a mock push service."""

import json
import time

import pytest
from harness.push import HANG, configure
from harness.waiting import wait_for


def subscribe(client, service):
    """Waits until the first notification, which is a test, has gone through."""
    assert client.ask_about_push("push_subscribe", **service.subscription(), origin="https://desk.example")[
        "subscribed"
    ]
    client.wait_for_message("daemon_state", canAlert=True)


def test_a_message_decrypts_and_its_signature_verifies(client, service, session):
    key = client.ask_about_push("push_query")["key"]
    subscribe(client, service)
    session.ask_to_run("git push")
    delivery, prompt = service.delivery(1), client.prompt()
    assert service.decrypt(delivery) == {
        "tag": "clv-wait",
        "title": "shop needs you",
        "body": "Bash: git push",
        "opens": f"#prompt={prompt['id']}",
        "answers": {"session": prompt["session"], "id": prompt["id"]},
    }
    claims = service.verify(delivery, key)
    assert claims["sub"] == "https://desk.example"
    assert claims["exp"] < time.time() + 24 * 3600
    assert (delivery.headers["ttl"], delivery.headers["urgency"]) == ("3600", "high")
    assert b"git push" not in delivery.body


@pytest.mark.parametrize("origin", [None, "https://Desk.local:4317", "https://localhost", "https://192.168.1.20:4317"])
def test_a_private_origin_is_not_the_subject(client, service, origin):
    key = client.ask_about_push("push_subscribe", **service.subscription(), origin=origin)["key"]
    client.wait_for_message("daemon_state", canAlert=True)
    assert service.verify(service.delivery(0), key)["sub"] == service.url.replace("http:", "https:")


def test_one_token_serves_for_an_hour_whoever_sends(machine, clv, client, service):
    subscribe(client, service)
    clv.run("push", "test")
    clv.kill()
    clv.start(client.port)
    subscribe(machine.client("other"), service)
    service.delivery(2)
    [token] = {it.headers["authorization"] for it in service.deliveries}

    clv.kill()
    file = clv.home.path / ".local/share/clairvoyant/push.json"
    stored = json.loads(file.read_text())
    stored["vapid_tokens"][service.url]["signed_at"] -= 3601
    file.write_text(json.dumps(stored))
    clv.run("push", "test")
    assert service.deliveries[-2].headers["authorization"] == service.deliveries[-1].headers["authorization"] != token


@pytest.mark.parametrize("command", ["ls\nrm -rf x", "ls" + " " * 40 + "x", "ls \u202ex", "😀" * 5000], ids=range(4))
def test_what_a_notification_cannot_show_whole_has_no_buttons(client, service, session, command):
    subscribe(client, service)
    session.ask_to_run(command)
    delivery = service.delivery(1)
    assert service.decrypt(delivery)["answers"] is None
    assert len(delivery.body) <= 4096


def test_a_push_is_sent_when_the_app_leaves_the_view(client, service, session):
    subscribe(client, service)
    client.show(visible=True)
    first = session.ask_to_run("first")
    time.sleep(7)  # An alert would be due after 5 s, and nothing marks its absence.
    client.decide("allow")
    assert first.behavior() == "allow"
    session.ask_to_run("second")
    client.show(visible=False)
    assert service.decrypt(service.delivery(1))["body"] == "Bash: second"


def test_a_dialog_that_was_answered_unwatched_sends_no_push(machine, clv, service, session):
    clv.run("push", "add", f"{service.url}/topic", "--details")
    answered = machine.stand_in("answered")
    assert answered.ask_to_run("first").behavior() == "pass"
    pid = int(answered.env["CLAUDE_PID"])
    (machine.home.config / "sessions").mkdir(exist_ok=True)
    record = {"pid": pid, "sessionId": answered.id, "status": "busy"}
    (machine.home.config / f"sessions/{pid}.json").write_text(json.dumps(record))
    assert session.ask_to_run("second").behavior() == "pass"
    assert json.loads(service.delivery(1).body)["title"] == "shop needs the terminal"


@pytest.mark.parametrize("status", [404, 410])
def test_an_expired_subscription_is_forgotten(clv, client, service, status):
    service.replies = [(status, {})]
    client.ask_about_push("push_subscribe", **service.subscription())
    wait_for(lambda: clv.report("push", "list") == [], "the target to go")
    assert not client.ask_about_push("push_query")["subscribed"]
    assert len(service.deliveries) == 1


def test_a_busy_service_is_left_alone_for_as_long_as_it_asks(clv, client, service):
    service.replies = [(429, {"retry-after": "4"})]
    subscribe(client, service)
    assert service.delivery(1).at - service.delivery(0).at >= 4
    assert "429" in clv.describe()
    assert "secret-endpoint" not in clv.describe()


def test_a_redirect_is_not_followed(clv, client, service):
    service.replies = [(302, {"location": f"{service.url}/elsewhere"})]
    client.ask_about_push("push_subscribe", **service.subscription())
    assert "302" in wait_for(lambda: clv.report("push", "list")[0]["fault"], "a fault")
    assert len(service.deliveries) == 1


def test_a_service_that_hangs_delays_no_answer_and_no_other_target(clv, client, service, ntfy, session):
    clv.run("push", "add", f"{ntfy.url}/other")
    service.replies = [(HANG, {})] * 9
    client.ask_about_push("push_subscribe", **service.subscription())
    service.delivery(0)
    hook = session.ask_to_run("ls")
    ntfy.event("other", message="Claude Code needs you")
    client.decide("allow")
    assert hook.behavior() == "allow"
    wait_for(lambda: "no answer within" in clv.describe(), "the time limit")


def test_a_subscription_outlives_a_restart_but_not_its_device(machine, clv, client, service):
    subscribe(client, service)
    key = client.ask_about_push("push_query")["key"]
    clv.kill()
    clv.start(client.port)
    client.connect()
    assert client.ask_about_push("push_query") == {"type": "push_state", "key": key, "subscribed": True}
    other = machine.client("other")
    assert not other.ask_about_push("push_unsubscribe")["subscribed"]
    assert len(clv.report("push", "list")) == 1

    clv.run("revoke", "client")
    other.wait_for_message("daemon_state", canAlert=False)
    assert "secret-endpoint" not in (clv.home.path / ".local/share/clairvoyant/push.json").read_text()


def test_a_device_may_name_only_a_public_https_endpoint(machine, clv, service):
    clv.kill()
    configure(machine.home, to_loopback=False)
    clv.start()
    client, port = machine.client(), service.url.rsplit(":")[-1]
    for start in ["http://127.0.0.1", "https://127.0.0.1", "https://localhost", "https://[::ffff:127.0.0.1]"]:
        state = client.ask_about_push("push_subscribe", **service.subscription() | {"endpoint": f"{start}:{port}/"})
        assert not state["subscribed"]
        assert "public https" in state["message"]
    assert service.deliveries == []


def test_bad_keys_are_refused_and_the_old_subscription_stays(client, service):
    subscribe(client, service)
    state = client.ask_about_push("push_subscribe", **service.subscription() | {"keys": {"p256dh": "AA", "auth": ""}})
    assert state["subscribed"]
    assert "P-256" in state["message"]
