"""Questions, plans, and denials that say more than no."""

from threading import Event

from harness.calls import LongCommand, ask_user, question
from harness.model import bash, tool
from harness.rokid import NEEDS_TERMINAL, says
from harness.waiting import wait_for

DATABASE = question("Database?", "Postgres", "SQLite")
EXTRAS = question("Extras?", "Auth", "Mail", "Search", multiple=True)
NAME = question("Name?", "Shop", "Store")
PLAN = "1. Add the flag\n2. Test it\n"
# What the terminal's last line says in each mode.
MODES = {"plan": "plan mode on", "acceptEdits": "accept edits on", "auto": "auto mode on"}


def test_questions(model, client, glasses, terminal):
    def answer_in_turn(*choices):
        for label, decision in choices:
            glasses.answer(glasses.wait_for_card(f"> {label}"), decision)

    on_client, on_glasses, in_terminal = ask_user(DATABASE, EXTRAS, NAME), ask_user(DATABASE, EXTRAS), ask_user(NAME)
    terminal.ask([on_client], [on_glasses], [in_terminal], Event())

    answers = {"Database?": "SQLite", "Extras?": ["Auth", "Search"], "Name?": "Café Noir"}
    assert client.decide("allow", answers=answers)["questions"] == [DATABASE, EXTRAS, NAME]
    for answer in ('"Database?"="SQLite"', '"Extras?"="Auth, Search"', '"Name?"="Café Noir"'):
        assert answer in model.result(on_client)["content"]

    client.prompt()
    wait_for(lambda: (card := glasses.card()) and card.id == client.prompt()["id"], "the second call's card")
    answer_in_turn(("Postgres", "deny"), ("SQLite", "allow"), ("Auth", "deny"), ("Mail", "allow"), ("Search", "allow"))
    for answer in ('"Database?"="SQLite"', '"Extras?"="Mail, Search"'):
        assert answer in model.result(on_glasses)["content"]

    answer_in_turn(("Shop", "deny"), ("Store", "deny"))
    glasses.wait_for_card(NEEDS_TERMINAL)
    client.session(state="needs_terminal")
    assert not model.has_result(in_terminal)
    terminal.press("Enter")
    assert '"Name?"="Shop"' in model.result(in_terminal)["content"]
    glasses.wait_until_clear()
    client.session(state="working")


def test_plans(machine, model, client, glasses):
    terminal = machine.terminal("--permission-mode", "acceptEdits")

    def wait_for_mode(mode):
        shown = [mode] if mode in MODES else []
        wait_for(lambda: [it for it in MODES if MODES[it] in terminal.screen()] == shown, f"{mode} mode")

    terminal.ask([tool("EnterPlanMode")], planning := Event())
    model.script([tool("Write", file_path=model.plan_file(), content=PLAN)], [call := tool("ExitPlanMode")])
    planning.set()
    prompt = client.decide("deny", message="Add docs too")
    assert (prompt["kind"], prompt["plan"]) == ("plan", PLAN)
    assert "Add docs too" in model.result(call)["content"]
    terminal.wait_until_idle()
    wait_for_mode("plan")

    terminal.ask([call := tool("ExitPlanMode")])
    client.decide("allow")
    assert model.succeeded(call)
    wait_for_mode("acceptEdits")

    def propose():
        terminal.ask([tool("EnterPlanMode")], [call := tool("ExitPlanMode")])
        return call

    call = propose()
    assert says(glasses.decide("allow"), "Test it")
    assert model.succeeded(call)
    wait_for(lambda: not client.prompts, "the prompt to end")
    wait_for_mode("acceptEdits")

    assert prompt["modes"] == ["default", "acceptEdits", "auto"]
    for mode in prompt["modes"]:
        call = propose()
        client.decide("allow", mode=mode)
        assert model.succeeded(call)
        terminal.wait_until_idle()
        wait_for_mode(mode)
    assert not glasses.was_sent_to_the_terminal()


def test_denials(home, model, clv, client, terminal):
    typed = terminal.ask([explained := bash("touch one")], [bash("touch two")])
    client.decide("deny", message="Use staging")
    assert "Use staging" in model.result(explained)["content"]
    client.decide("deny", stop=True)
    client.expect(f"user: {typed}", "Bash: touch one", "call denied")
    client.expect("Bash: touch two", "call denied", "turn interrupted")
    client.session(state="idle")
    assert list(home.project.iterdir()) == []

    # Claude Code would obey a stop that comes after a yes, and kill the command.
    command = LongCommand(home.project)
    typed = terminal.ask([command.call])
    prompt = client.prompt()
    terminal.choose("Yes")
    assert not client.answer(prompt, "deny", stop=True)
    command.wait_until_running()
    command.finish()
    client.expect(f"user: {typed}", command.line, "call done", "claude: Done.", "turn done")

    # The same when the daemon learns of the yes and the stop together.
    command = LongCommand(home.project)
    typed = terminal.ask([command.call])
    prompt = client.prompt()
    clv.freeze()
    client.send_answer(prompt, "deny", stop=True)
    terminal.choose("Yes")
    command.wait_until_running()
    clv.thaw()
    assert not client.was_taken(prompt)
    command.finish()
    client.expect(f"user: {typed}", command.line, "call done", "claude: Done.", "turn done")
