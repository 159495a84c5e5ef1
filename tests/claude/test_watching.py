"""What a device sees of a turn: each piece once, and in order."""

from threading import Event

import pytest
from harness.calls import LongCommand
from harness.home import read_json
from harness.model import ApiError, bash, text, thinking, tool
from harness.waiting import wait_for


@pytest.mark.parametrize("streams", [True, False], ids=["streamed", "transcript-only"])
def test_text_calls_and_errors(machine, home, model, client, streams):
    home.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    if not streams:
        hooks = read_json(home.config / "settings.json")["hooks"]
        del hooks["MessageDisplay"]
        home.configure(hooks=hooks)
    (home.project / "notes").write_text("Private output")
    terminal = machine.terminal()

    def wait_for_first_line(line):
        if streams:
            wait_for(lambda: client.story()[-1:] == [f"claude: {line}\n"], "text from an unfinished message")
        else:
            terminal.wait_for_text(line)

    typed = terminal.ask([thinking("Private thought"), text("Première\n", rest := Event(), "Second ✓\n", "Third")])
    wait_for_first_line("Première")
    client.session(state="working")
    rest.set()
    client.expect(f"user: {typed}", "claude: Première\nSecond ✓\nThird", "turn done")
    client.session(state="idle")

    typed = terminal.ask([text("Again."), bash("cat notes")], [text("Again."), bash("ls missing")], [text("Again.")])
    client.expect(f"user: {typed}", "claude: Again.", "Bash: cat notes", "call done")
    client.expect("claude: Again.", "Bash: ls missing", "call failed", "claude: Again.", "turn done")

    typed = terminal.ask([text("Cut\n", "sho", Event(), "rt")])
    wait_for_first_line("Cut")
    terminal.press("Escape")
    client.expect(f"user: {typed}", "claude: Cut\nsho", "turn interrupted")

    for error, kind in (
        (ApiError(429, "rate_limit_error", "Slow down"), "rate_limit"),
        (ApiError(500, "api_error", "Out of order"), "server_error"),
    ):
        typed = terminal.ask(error)
        client.expect(f"user: {typed}", f"api_error: {kind}", "turn done")
        assert error.message in client.messages("api_error")[-1]["text"]
        client.session(state="idle")

    client.expect(f"user: {terminal.ask()}", "claude: Done.", "turn done")
    assert model.times_heard("Private output") == 1
    assert "Private" not in str(client.received)

    latecomer = machine.client("latecomer")
    latecomer.expect(*client.story())


def test_calls_that_the_user_ends(home, client, terminal):
    typed = terminal.ask([bash("touch one")], [bash("touch two")], [bash("touch three")])
    client.prompt()
    client.session(state="waiting")
    client.decide("deny")
    client.expect(f"user: {typed}", "Bash: touch one", "call denied", "Bash: touch two")
    terminal.wait_for_text("touch two")
    terminal.decline_with("Not that one")
    client.expect("call denied", "Bash: touch three")
    terminal.wait_for_text("touch three")
    terminal.choose("No")
    client.expect("call denied", "turn interrupted")

    command = LongCommand(home.project)
    typed = terminal.ask([command.call])
    client.decide("allow")
    command.wait_until_running()
    client.session(state="working")
    terminal.enter("Meanwhile")
    client.expect(f"user: {typed}", command.line, "user: Meanwhile")
    command.finish()
    client.expect("call done", "claude: Done.", "turn done")

    command = LongCommand(home.project)
    typed = terminal.ask([command.call])
    client.decide("allow")
    command.wait_until_running()
    terminal.press("Escape")
    client.expect(f"user: {typed}", command.line, "call interrupted", "turn interrupted")
    client.session(state="idle")


def as_tasks():
    creations = [[tool("TaskCreate", subject=name, description=name)] for name in ("Build", "Ship")]
    return *creations, [tool("TaskUpdate", taskId="1", status="completed")]


def as_one_list():
    def write(**states):
        todos = [{"content": name, "activeForm": name, "status": state} for name, state in states.items()]
        return [tool("TodoWrite", todos=todos)]

    return write(Build="pending"), write(Build="pending", Ship="pending"), write(Build="completed", Ship="pending")


@pytest.mark.parametrize(("has_tasks", "steps"), [("1", as_tasks), ("0", as_one_list)], ids=["tasks", "TodoWrite"])
def test_the_to_do_list(machine, home, client, has_tasks, steps):
    def wait_for_list(device, **states):
        items = [{"text": name, "state": state} for name, state in states.items()]
        wait_for(lambda: [it["items"] for it in device.messages("todo_list")][-1:] == [items], f"the list {states}")

    home.env |= {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": has_tasks}
    home.env["ENABLE_TOOL_SEARCH"] = "false"
    terminal = machine.terminal()
    *plan, progress = steps()
    terminal.ask(*plan, work := Event(), progress)
    wait_for_list(client, Build="pending", Ship="pending")
    work.set()
    wait_for_list(client, Build="completed", Ship="pending")
    client.wait_for_message("turn_done")

    machine.clv.kill()
    machine.clv.start()
    latecomer = machine.client("latecomer")
    wait_for_list(latecomer, Build="completed", Ship="pending")
    terminal.command("/clear")
    wait_for_list(latecomer)


def test_a_subagent_is_named_and_its_words_stay_out(model, client, terminal):
    call = bash("touch file")
    subagent = model.subagent(work := Event(), [text("Private musing"), call], [text("Private report")])
    typed = terminal.ask([subagent], [text("Delegated.")], [text("It is back.")])
    client.expect(f"user: {typed}", "Agent: Help out", "call done", "claude: Delegated.", "turn done")
    client.session(state="working")

    work.set()
    assert client.decide("allow")["agent"] == "general-purpose"
    client.expect("Bash: touch file", "call done", "claude: It is back.", "turn done")
    assert client.wait_for_message("tool_use", id=call["id"])["agent"] == "general-purpose"
    client.session(state="idle")
    assert "Private" not in str(client.received)


def test_escape_ends_the_call_of_a_foreground_subagent(machine, home, model, client):
    home.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    terminal, command = machine.terminal(), LongCommand(home.project)
    terminal.ask([delegation := model.subagent([command.call])])
    client.decide("allow")
    command.wait_until_running()
    terminal.press("Escape")
    client.wait_for_message("turn_done", interrupted=True)
    for call in (command.call, delegation):
        assert client.wait_for_message("tool_result", id=call["id"])["outcome"] == "interrupted"
    client.session(state="idle")
