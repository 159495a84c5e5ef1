"""The benchmark's row for the real Claude Code, as pairs of a time and its floor in ms. `scripts/bench` runs it."""

import json
import os
import time
from itertools import pairwise
from pathlib import Path

import pytest
from harness.model import tool
from harness.waiting import wait_for

TURNS, CALLS_PER_TURN, WARM_UP = 24, 50, 4


@pytest.fixture
def machine(new_machine, monkeypatch):
    monkeypatch.setenv("CLV_BIN", os.environ["BENCH_CLV"])
    return new_machine()


def test_tool_call(home, clv, model, client, terminal):
    """From one request to the model to the next. In between, the hook's copy is by turns ours and the floor."""
    copy = home.path / ".local/share/clairvoyant/clv-hook"
    programs = [clv.executable.with_name(name) for name in ("clv-hook", "floor")]
    requests, reply_to = [], model.reply_to

    def swap_and_reply(request):
        asked = time.perf_counter()
        reply = reply_to(request)
        if reply[0]["type"] == "tool_use":
            # Ours, the floor, the floor, ours: neither always comes first.
            is_floor = len(requests) % 4 in (1, 2)
            (link := copy.with_name("next")).symlink_to(programs[is_floor])
            link.replace(copy)
            requests.append((asked, time.perf_counter(), is_floor))
        return reply

    model.reply_to = swap_and_reply
    files = [home.project / f"file{number}.txt" for number in range(CALLS_PER_TURN)]
    for file in files:
        file.write_text("A line of text.\n" * 40)
    times = ([], [])
    for _ in range(TURNS):
        requests.clear()
        calls = [tool("Read", file_path=str(file)) for file in files]
        terminal.ask(*([call] for call in calls))
        wait_for(lambda last=calls[-1]: model.has_result(last), "the turn", patience=120)
        for (_, replied, is_floor), (asked, _, _) in pairwise(requests[WARM_UP : WARM_UP + 45]):
            times[is_floor].append(1000 * (asked - replied))
        terminal.command("/clear")
    assert client.messages("tool_use")
    Path(os.environ["BENCH_TIMES"]).write_text(json.dumps(list(zip(*times, strict=True))))
