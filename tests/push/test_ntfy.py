"""Against a real ntfy server."""

import json
import re
import time

from harness.push import configure
from harness.waiting import wait_for

NEEDS_YOU = "Claude Code needs you"


def push_findings(clv):
    findings = json.loads(clv.run("doctor", "--json", check=False).stdout)["findings"]
    return [f"{it['level']}: {it['text']}" for it in findings if it["check"] == "push"]


def test_ntfy_gets_a_link_and_none_of_the_prompt_and_then_a_clear(machine, clv, ntfy, session):
    phone = clv.report("pair", "phone", "--app", "web")
    client = machine.client()
    assert "cannot alert you" in push_findings(clv)[0]
    clv.run("push", "add", f"{ntfy.url}/secret-topic")
    client.wait_for_message("daemon_state", canAlert=True)

    hook = session.ask_to_run("deploy /srv/payroll", description="Ship the ledger")
    alert = ntfy.event("secret-topic", message=NEEDS_YOU)
    assert alert["click"] == f"https://127.0.0.1:{client.port}/#prompt={client.prompt()['id']}"
    client.decide("allow")
    assert hook.behavior() == "allow"
    ntfy.event("secret-topic", event="message_clear", sequence_id=alert["sequence_id"])

    seen = json.dumps(ntfy.events("secret-topic"))
    assert not [word for word in ["deploy", "payroll", "ledger", "shop", "Bash", phone["token"]] if word in seen]
    assert push_findings(clv) == ["ok: ntfy (ntfy) took the last notification"]


def test_an_iphone_is_sent_no_clear_and_its_user_hears_of_the_upstream_server(machine, clv, ntfy, session):
    client = machine.client()
    assert "upstream-base-url" in clv.run("push", "add", f"{ntfy.url}/iphone", "--iphone").stderr
    assert "upstream-base-url" not in clv.run("push", "add", f"{ntfy.url}/android").stderr
    hook = session.ask_to_run("ls")
    for topic in ("iphone", "android"):
        ntfy.event(topic, message=NEEDS_YOU)
    client.decide("allow")
    assert hook.behavior() == "allow"
    ntfy.event("android", event="message_clear")
    clv.run("push", "test")
    assert {it["event"] for it in ntfy.events("iphone")} == {"message"}


def test_a_message_to_glasses_that_show_no_life_sends_a_push(machine, clv, ntfy):
    clv.run("push", "add", f"{ntfy.url}/mine")
    glasses = machine.hermes()
    glasses.go_out_of_range()
    clv.run("notify", "Tea")
    glasses.frame(type="push", text="Tea")
    ntfy.event("mine", message="A message waits")
    assert [it["text"] for it in glasses.received if it["type"] == "push"] == ["Tea"]


def test_a_long_turn_sends_a_push_from_its_hooks_with_no_device_connected(clv, ntfy, session):
    clv.run("push", "add", f"{ntfy.url}/mine", "--details")
    session.event("UserPromptSubmit", prompt="Migrate")
    time.sleep(61)  # What makes it long.
    session.event("StopFailure", error="rate_limit")
    assert ntfy.event("mine", title="shop failed")["message"] == "Stopped by an error after 1m"


def test_details_are_sent_on_request_and_stay_text(machine, clv, ntfy, session):
    machine.client()
    clv.run("push", "add", f"{ntfy.url}/mine", "--details")
    session.ask_to_run("echo é\r\nX-Email: a")
    assert ntfy.event("mine", title="shop needs you")["message"] == "Bash: echo é<U+000D>↵X-Email: a"


def test_a_protected_topic_needs_its_token_and_no_output_has_either(clv, ntfy):
    token, url = ntfy.lock(), f"{ntfy.url}/locked-topic"
    refused = clv.run("push", "add", url, check=False)
    assert refused.returncode == 1
    assert "403" in refused.stderr
    assert "--token" in refused.stderr
    assert clv.report("push", "list") == []

    clv.run("push", "add", url, "--token", token)
    assert len(ntfy.events("locked-topic")) == 1
    ntfy.close()
    runs = [["push", "test"], ["push", "list"], ["push", "list", "--json"], ["doctor"], ["status"]]
    results = [refused] + [clv.run(*arguments, check=False) for arguments in runs]
    assert results[1].returncode == 1
    assert "failing: cannot reach it" in results[2].stdout
    printed = "".join(it.stdout + it.stderr for it in results) + clv.describe()
    assert token not in printed
    assert "locked-topic" not in printed
    assert (clv.home.path / ".local/share/clairvoyant/push.json").stat().st_mode & 0o077 == 0


def test_a_generated_topic_counts_once_tested_and_until_removed(machine, clv, ntfy):
    configure(machine.home, ntfy_server=ntfy.url)
    client = machine.client()
    topic = re.search(r"clv-[0-9a-f]{20}", clv.run("push", "add").stdout)[0]
    assert "cannot alert you" in push_findings(clv)[0]
    clv.run("push", "test")
    ntfy.event(topic, message="Clairvoyant can alert you here")
    assert "`clv push list`" in clv.run("push", "remove", "other", check=False).stderr
    clv.run("push", "remove", "NTFY")
    wait_for(lambda: [it["canAlert"] for it in client.messages("daemon_state")] == [True, False], "both changes")


def test_an_agent_cannot_add_a_target(clv, ntfy):
    refused = clv.home.run("env", "CLAUDECODE=1", clv.executable, "push", "add", f"{ntfy.url}/its", check=False)
    assert refused.returncode == 1
    assert "CLAUDECODE" in refused.stderr
    assert clv.report("push", "list") == []
    assert ntfy.events("its") == []
