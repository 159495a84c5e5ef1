"""The benchmark's browser rows, as pairs of a time and its floor in ms. `scripts/bench` runs it, not the test suite."""

import json
import os
from pathlib import Path

import app_scenes as scenes
import pytest
from app_driver import button, wait_until_loaded
from playwright.sync_api import expect

RUNS, WARM_UP = 11, 1
# A task queued from a frame's callback runs once that frame has been laid out and painted.
CLOCKS = """
    const painted = () => new Promise((done) =>
        requestAnimationFrame(() => scheduler.postTask(() => done(performance.now()), { priority: "user-blocking" })));
    window.shownAt = new Promise((done) => new MutationObserver((_, observer) => {
        if (!document.querySelector("article, :root > rect")) return;
        observer.disconnect();
        done(painted());
    }).observe(document, { childList: true, subtree: true }));
    addEventListener("click", (tap) => (window.tapTook = painted().then((now) => now - tap.timeStamp)), true);
"""


@pytest.fixture
def machine(new_machine, monkeypatch):
    monkeypatch.setenv("CLV_BIN", os.environ["BENCH_CLV"])
    return new_machine()


def report(pairs):
    Path(os.environ["BENCH_TIMES"]).write_text(json.dumps(pairs[WARM_UP:]))


def test_first_prompt(machine, new_phone, pair, console):
    console.allow("favicon.ico")
    link = pair()
    scenes.command(scenes.a_working_day(machine)["shop"])

    def time_to_show(address):
        page = new_phone(link="about:blank")
        page.add_init_script(CLOCKS)
        page.goto(address, wait_until="commit")
        took = page.evaluate("shownAt")
        page.context.close()
        return took

    floor = f"{link.split('#')[0]}icons/icon.svg"
    report([(time_to_show(link), time_to_show(floor)) for _ in range(WARM_UP + RUNS)])


def test_tap(machine, new_phone, pair):
    page = new_phone(link="about:blank")
    page.add_init_script(CLOCKS)
    page.goto(pair())
    wait_until_loaded(page)
    sessions = [machine.stand_in(f"project{number:02}") for number in range(20)]
    for part in range(100):
        sessions[0].say("".join(f"- Line {part}.{line} has **bold** text and `code`\n" for line in range(100)))
    for session in sessions:
        session.say("That is all")
    rows = page.get_by_role("navigation").get_by_role("button")
    expect(rows.filter(has_text="That is all")).to_have_count(20)

    def time_to_answer(target):
        target.tap()
        return page.evaluate("tapTook")

    def one_pair():
        floor = time_to_answer(page.get_by_role("heading", name="Clairvoyant"))
        took = time_to_answer(rows.filter(has_text="project00"))
        expect(page.get_by_text("Line 99.99")).to_be_in_viewport()
        # Another session in between, so that the long one is laid out anew.
        button(page, "Back").tap()
        rows.nth(1).tap()
        button(page, "Back").tap()
        return took, floor

    report([one_pair() for _ in range(WARM_UP + RUNS)])
