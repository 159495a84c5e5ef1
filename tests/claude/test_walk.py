"""A seeded walk through the real Claude Code. After each step, a device agrees with the terminal and `claude agents`.

WALK_SEED and WALK_ROUNDS choose another walk, or a longer one.
"""

import os
import random
from contextlib import suppress

import pytest
from harness import claude_code
from harness.model import bash
from harness.waiting import wait_for

SEED = int(os.environ.get("WALK_SEED", "1"))
ROUNDS = int(os.environ.get("WALK_ROUNDS", "1"))
# Claude Code's word for what we call each state.
STATUS = {"idle": "idle", "working": "busy", "waiting": "waiting", "needs_terminal": "waiting"}


class Walk:
    def __init__(self, machine, mode):
        # An ask rule raises a prompt in auto mode too.
        permissions = {"defaultMode": "auto" if mode == "auto" else "default", "ask": ["Bash(touch *)"]}
        machine.home.configure(permissions=permissions)
        self.home, self.model, self.clv = machine.home, machine.model, machine.clv
        self.client, self.terminal = machine.client(), machine.terminal()
        self.random = random.Random(f"{SEED} {mode}")
        self.id = self.client.session()["id"]
        self.is_in_background = False

    def check(self, state):
        def views():
            return {
                "device": [(it["id"], it["state"]) for it in self.client.sessions],
                "cards": len(self.client.prompts),
                "terminal": self.terminal.status(),
                "agents": [it.get("status") for it in claude_code.agents(self.home)],
            }

        cards, status = int(state == "waiting"), STATUS[state]
        expected = {"device": [(self.id, state)], "cards": cards, "terminal": status, "agents": [status]}
        with suppress(TimeoutError):
            wait_for(lambda: views() == expected, "all to agree")
            return
        assert views() == expected

    def prompt(self):
        self.terminal.ask([call := bash("touch file")])
        self.terminal.wait_for_dialog()
        self.check("waiting")
        return call

    def answer_on_the_device(self):
        call, decision = self.prompt(), self.random.choice(["allow", "deny"])
        self.client.decide(decision)
        assert self.model.succeeded(call) == (decision == "allow")

    def answer_at_the_desk(self):
        self.prompt()
        self.terminal.choose(self.random.choice(["Yes", "No"]))

    def lose_a_prompt(self):
        self.prompt()
        self.random.choice([self.pause, self.restart])()
        self.check("needs_terminal")
        self.terminal.choose("Yes")

    def clear(self):
        before = self.terminal.conversation()
        self.terminal.command("/clear")
        wait_for(lambda: self.terminal.conversation() != before, "a new conversation")

    def press_left(self):
        if not self.is_in_background:
            self.terminal.move_to_background()
            self.is_in_background = True

    def open_a_panel(self):
        self.terminal.command("/status")
        self.check("needs_terminal")
        self.terminal.press("Escape")

    def pause(self):
        self.clv.run("pause")
        wait_for(lambda: not self.client.sessions, "an empty list")
        self.clv.run("resume")

    def restart(self):
        self.clv.daemon.terminate()
        self.clv.daemon.wait()
        self.clv.start(self.client.port)
        self.client.connect()


STEPS = [
    Walk.answer_on_the_device,
    Walk.answer_at_the_desk,
    Walk.lose_a_prompt,
    Walk.clear,
    Walk.press_left,
    Walk.open_a_panel,
    Walk.pause,
    Walk.restart,
]


@pytest.mark.parametrize("mode", ["default", "auto", "background"])
def test_walk(machine, mode):
    walk = Walk(machine, mode)
    steps = STEPS * ROUNDS
    walk.random.shuffle(steps)
    for step in [Walk.press_left] * (mode == "background") + steps:
        print("step:", step.__name__)
        step(walk)
        walk.check("idle")
    assert [it for it in walk.client.messages("daemon_state") if "problems" in it] == []
    assert max(len(listing["sessions"]) for listing in walk.client.messages("session_list")) == 1
