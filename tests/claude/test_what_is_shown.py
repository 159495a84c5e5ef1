"""A device shows what the terminal shows, and offers no more."""

from harness.calls import ask_user, question
from harness.model import bash, tool
from harness.rokid import says


def test_an_edit_that_only_drops_a_line_break_shows_it(home, client, glasses, terminal):
    (file := home.project / "app.py").write_text("# admins only\nrequire_admin()\n")
    edit = tool("Edit", file_path=str(file), old_string="# admins only\n", new_string="# admins only")
    terminal.ask([tool("Read", file_path=str(file))], [edit])
    assert client.prompt()["diff"] == "-# admins only↵\n+# admins only\n"
    assert says(glasses.decide("deny"), "[joins the next line] app.py -# admins only↵ +# admins only")


def test_a_long_write_is_covered_on_the_glasses_only_by_accepting_all_edits(home, model, glasses, terminal):
    first, second = (tool("Write", file_path=str(home.project / name), content="code\n" * 40) for name in "ab")
    terminal.ask([first], [second])
    glasses.answer(glasses.wait_for_card("Edit too long"), "allow_always")
    glasses.answer(glasses.wait_for_card("Hold to grant: accept all edits"), "allow")
    glasses.answer(glasses.wait_for_card("Edit too long"), "allow_always")
    assert not model.has_result(first)
    glasses.answer(glasses.wait_for_card("Hold to grant"), "allow_always")
    assert model.succeeded(first)
    assert model.succeeded(second)


def test_a_command_that_writes_through_a_link_says_where(home, client, terminal):
    outside = home.file_outside_project("notes", "")
    (home.project / "docs").symlink_to(outside.parent)
    terminal.ask([bash("echo hi > docs/notes")])
    terminal.wait_for_text("through a symlink")
    assert client.prompt()["arguments"] == [{"name": "links to", "value": str(outside)}]


def test_an_option_brings_its_preview(machine, home, client):
    home.env["CLAUDE_CODE_QUESTION_PREVIEW_FORMAT"] = "markdown"
    asked = question("Which layout?", "Wide", "Tall")
    asked["options"][0]["preview"] = "+---+\n| a |\n+---+"
    machine.ide().ask([ask_user(asked)])
    assert client.prompt()["questions"][0]["options"][0]["preview"] == "+---+\n| a |\n+---+"


def test_a_plan_cannot_switch_to_auto_mode_where_the_settings_forbid_it(machine, home, client):
    home.configure(permissions={"defaultMode": "plan", "disableAutoMode": "disable"})
    terminal = machine.terminal()
    terminal.ask([tool("ExitPlanMode")])
    prompt = client.prompt()
    terminal.wait_for_dialog()
    assert "auto mode" not in terminal.screen()
    assert prompt["modes"] == ["default", "acceptEdits"]
    assert not client.answer(prompt, "allow", mode="auto")


def test_a_sentence_that_the_glasses_overhear_allows_nothing(model, glasses, terminal):
    call = bash(f"echo {'harmless ' * 12}; touch tail")
    terminal.ask([call])
    glasses.wait_for_card("Bash 1/2")
    terminal.wait_for_dialog()
    glasses.overhear("we talked about it yesterday and nobody could say what should be done with all of that")
    glasses.decide("deny")
    assert not model.succeeded(call)


def test_a_worktree_obeys_the_local_settings_of_its_repository(machine, home, client):
    for command in ("init -q", "-c user.name=a -c user.email=a@b commit -q --allow-empty -m start"):
        home.run("git", *command.split())
    (home.project / ".claude").mkdir()
    (home.project / ".claude/settings.local.json").write_text('{"permissions": {"disableAutoMode": "disable"}}')
    machine.terminal("--worktree", "fix", "--permission-mode", "plan").ask([tool("ExitPlanMode")])
    assert client.prompt()["modes"] == ["default", "acceptEdits"]
