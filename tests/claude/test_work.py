"""What a device gets when it asks for the real Claude Code's work."""

import base64
from threading import Event

from harness.calls import LongCommand
from harness.model import ApiError, bash, text, tool
from harness.waiting import wait_for

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def details(client, call):
    """Once the transcript has the call's end."""
    return wait_for(lambda: "outcome" in (it := client.request("get_call", call=call["id"])) and it, "a call's end")


def test_output_diffs_and_images(machine, home, client):
    home.configure(permissions={"defaultMode": "acceptEdits", "allow": ["Bash"]})
    (cart := home.project / "cart.py").write_text("a\nb\nc\n")
    (logo := home.project / "logo.png").write_bytes(base64.b64decode(PIXEL))
    calls = [
        failing := bash(r"printf '\033[31m3 failed\033[0m\n'; exit 3"),
        long := bash("seq 100000"),
        background := tool("Bash", command="echo started", run_in_background=True),
        tool("Read", file_path=str(cart)),
        edit := tool("Edit", file_path=str(cart), old_string="b", new_string="B"),
        image := tool("Read", file_path=str(logo)),
        (running := LongCommand(home.project)).call,
    ]
    machine.terminal().ask(*([call] for call in calls))
    running.wait_until_running()
    reply = wait_for(lambda: (it := client.request("get_call", call=running.call["id"]))["ok"] and it, "the call")
    assert "outcome" not in reply
    running.finish()

    reply = details(client, failing)
    assert (reply["outcome"], reply["exitStatus"], reply["output"]["text"].strip()) == ("failed", 3, "3 failed")
    assert reply["output"]["styles"] == [{"from": 0, "to": 8, "names": ["red"]}]

    output = details(client, long)["output"]
    whole = output["text"]
    while "before" in output:
        output = client.request("get_call", call=long["id"], before=output["before"])["output"]
        whole = output["text"] + whole
    assert whole.split() == [str(number) for number in range(1, 100001)]

    wait_for(lambda: details(client, background).get("output", {}).get("text", "").startswith("started"), "its output")
    assert details(client, edit)["diff"] == "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
    assert base64.b64decode(details(client, image)["image"]["data"]).startswith(b"\x89PNG")


def test_a_subagents_calls_and_report(model, client, terminal):
    terminal.ask([subagent := model.subagent([inner := bash("echo inside")], [text("The report")])])
    reply = details(client, subagent)
    assert reply["output"]["text"] == "The report"
    assert [event["type"] for event in reply["events"]] == ["tool_use", "tool_result", "assistant_delta"]
    assert details(client, inner)["output"]["text"] == "inside"


def test_a_late_device_scrolls_back_to_the_first_message(machine, client, terminal):
    typed = terminal.ask(*([text("Again."), bash(f"echo {number}")] for number in range(13)))
    client.wait_for_message("turn_done")
    latecomer = machine.client("latecomer")
    latecomer.wait_for_message("turn_done")
    assert latecomer.story()[0] == "note: gap"

    history = latecomer.request("get_history")
    assert "before" not in history
    assert history["events"][0]["text"] == typed
    for kind in ("assistant_delta", "tool_use"):
        loaded = [event for event in history["events"] if event["type"] == kind]
        assert len(loaded + latecomer.messages(kind)) == len(client.messages(kind))


def test_the_header_and_retries_after_a_rate_limit(client, terminal):
    def wait_for_facts(is_expected):
        return wait_for(lambda: [it for it in client.messages("session_facts")[-1:] if is_expected(it)], "facts")[0]

    limit = ApiError(429, "rate_limit_error", "Slow down")
    terminal.ask(limit, limit, answer := Event(), [text("At last.")])
    assert "turnBeganAt" in wait_for_facts(lambda facts: facts.get("retries") == 2)
    answer.set()
    facts = wait_for_facts(lambda facts: "turnBeganAt" not in facts and "contextUsed" in facts)
    assert facts["model"].startswith("claude-")
    assert facts["mode"] == "default mode"
    assert "retries" not in facts
