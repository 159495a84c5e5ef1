"""A Hermes Glasses client talks to the session, and answers its prompts by speech."""

import pytest
from harness.model import bash, text


@pytest.mark.parametrize("version", [0, 1])
def test_a_query_is_answered_and_a_spoken_yes_runs_a_command(machine, home, model, terminal, version):
    terminal.wait_until_idle()
    specs = machine.hermes(version)
    for reply in ("Hello there.", "Hello again."):
        model.script([text(f"**{reply}**")])
        assert specs.say("Say hello.") == reply
    assert model.times_heard("at home") == 0

    model.script([bash("touch made-by-voice")], [text("It is there.")])
    assert specs.say("Make the file.").endswith(" wants to run: touch made-by-voice\nAllow or deny?")
    assert not (home.project / "made-by-voice").exists()
    assert specs.answer("Yes.") == "Allowed."
    assert specs.hear() == "It is there."
    assert (home.project / "made-by-voice").exists()
