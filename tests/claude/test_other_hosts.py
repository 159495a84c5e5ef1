"""Claude Code without its TUI: scripts, and IDE extensions."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from harness.calls import LongCommand
from harness.model import bash


def test_print_mode_is_not_held(home, model, glasses):
    model.script([call := bash("touch file")])
    assert home.run("claude", "-p", "Go ahead").stdout == "Done.\n"
    assert not model.succeeded(call)
    assert glasses.messages("permission_request") == []
    assert [listing for listing in glasses.messages("session_list") if listing["sessions"]] == []


def test_print_mode_is_held_when_it_asks_to_be(home, model, glasses):
    home.env["CLV_HOLD"] = "1"
    model.script([bash("touch file")])
    with ThreadPoolExecutor() as background:
        run = background.submit(home.run, "claude", "-p", "Go ahead")
        glasses.decide("allow")
        assert run.result().stdout == "Done.\n"
    assert (home.project / "file").exists()


def test_under_an_ide_either_side_answers(machine, home, model, glasses):
    ide = machine.ide()
    allowed, denied, declined = bash("touch allowed"), bash("touch denied"), bash("touch declined")
    slow, thinking = LongCommand(home.project), Event()
    ide.ask([allowed], [denied], [declined], thinking, [slow.call])

    for call, decision in ((allowed, "allow"), (denied, "deny")):
        ide.dialog(call)
        glasses.decide(decision)
        ide.wait_until_withdrawn(call)
        assert model.succeeded(call) == (decision == "allow")

    glasses.wait_for_card("touch declined")
    ide.answer(declined, "deny")
    glasses.wait_until_clear()
    thinking.set()

    glasses.wait_for_card("running")
    ide.answer(slow.call, "allow")
    slow.wait_until_running()
    glasses.wait_until_clear()
    assert {path.name for path in home.project.iterdir()} == {"allowed", "running"}
    assert not glasses.was_sent_to_the_terminal()


def test_under_an_ide_either_side_answers_a_subagent(machine, model, glasses):
    ide = machine.ide()
    on_device, in_ide = bash("touch one"), bash("touch two")
    ide.ask([model.subagent([on_device], [in_ide], Event())])

    glasses.decide("allow")
    assert model.succeeded(on_device)

    glasses.wait_for_card("touch two")
    ide.answer(in_ide, "allow")
    assert model.succeeded(in_ide)
    glasses.wait_until_clear()
