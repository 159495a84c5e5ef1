"""The example clients in docs/protocol.md, as they stand on the page."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness.waiting import wait_for

PAGE = Path(__file__).parents[2] / "docs/protocol.md"


@pytest.mark.parametrize(("language", "name"), [("js", "client.mjs"), ("python", "client.py")])
def test_it_shows_a_message_and_answers_prompts(machine, home, clv, language, name):
    interpreter = shutil.which("node") if language == "js" else sys.executable
    if not interpreter:
        pytest.skip("node is not installed")
    (source,) = re.findall(f"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)
    program, shown = home.root / name, home.root / "shown"
    program.write_text(source)
    pairing = clv.report("pair", "example", "--app", "client")
    port = re.search(r":(\d+)", pairing["url"])[1]
    environment = home.env | {"CLV_URL": f"http://127.0.0.1:{port}", "CLV_TOKEN": pairing["token"]}
    clv.run("notify", "The build has ended")

    with shown.open("w") as log:
        example = subprocess.Popen(
            [interpreter, program], env=environment, stdin=subprocess.PIPE, stdout=log, bufsize=0
        )
    try:
        wait_for(lambda: clv.report("notify", "--list") == [], "the message to be acknowledged")
        assert shown.read_text() == "[message] The build has ended\n"
        session = machine.stand_in()
        for command, typed, behavior in [("git push", b"y\n", "allow"), ("git clean", b"\n", "deny")]:
            hook = session.ask_to_run(command)
            wait_for(lambda command=command: f"{command}\nAllow?" in shown.read_text(), command)
            example.stdin.write(typed)
            assert hook.behavior() == behavior
    finally:
        example.kill()
        example.communicate()
