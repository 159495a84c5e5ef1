"""What the user does at the desk that no hook reports."""

from threading import Event

import pytest
from harness.model import text, tool


def test_rewind_marks_the_turns_that_it_undoes(client, terminal):
    for turn, reply in enumerate(["One", "Two"], 1):
        terminal.ask([text(reply)])
        terminal.wait_until_saved(turn)
    terminal.command("/rewind")
    terminal.wait_for_text("(current)")
    terminal.press("Up")
    terminal.wait_for_text("❯ Turn 2")
    terminal.press("Enter")
    terminal.wait_for_text("Restore conversation")
    terminal.press("Enter")
    terminal.wait_until_idle()
    terminal.enter(" again")

    note = client.wait_for_message("note", kind="rewound")
    _, undone, latest = client.messages("user_message")
    assert (note["from"], note["until"]) == (undone["message"], latest["message"])


def test_a_queued_message_that_is_taken_back_is_marked(client, terminal):
    terminal.ask(Event())
    client.session(state="working")
    terminal.enter("On second thought")
    queued = client.wait_for_message("user_message", text="On second thought")
    terminal.press("Up")
    assert client.wait_for_message("note", kind="taken_back")["from"] == queued["message"]


def test_a_shell_command_is_shown_without_its_output(client, terminal):
    terminal.wait_until_idle()
    terminal.model.script(thinking := Event())
    terminal.press("!")
    terminal.enter("echo $((6 * 7))hidden")
    client.expect("user: !echo $((6 * 7))hidden")
    thinking.set()
    client.expect("claude: Done.", "turn done")
    assert "42hidden" not in str(client.received)


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_TASK_LIST_ID", "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"])
def test_a_task_list_with_another_name(machine, home, client, variable):
    home.env |= {variable: "my list" if "LIST" in variable else "1", "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
    machine.terminal().ask([tool("TaskCreate", subject="Write the docs", description="All of them")])
    client.wait_for_message("todo_list", items=[{"text": "Write the docs", "state": "pending"}])
