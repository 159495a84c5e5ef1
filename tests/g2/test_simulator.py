"""The G2 app in the official simulator, against the real daemon and hook."""

from simulator import BODY, FOOTER

SCROLL_BAR = (562, 36, 576, 252)


def test_from_pairing_to_an_allowed_prompt(machine, g2):
    session = g2.after(machine.stand_in, FOOTER)
    hook = g2.after(lambda: session.ask_to_run("git push"), BODY)
    g2.do("down")
    assert hook.is_waiting()
    g2.do("click")
    assert hook.behavior() == "allow"


def test_the_widest_and_the_heaviest_pages_are_drawn_whole(machine, g2):
    session = g2.after(machine.stand_in, FOOTER)
    command = "W@M" * 90 + "".join(map(chr, range(33, 127))) * 4 + "ị" * 400 + "漢" * 150 + "i" * 900
    hook = g2.after(lambda: session.ask_to_run(command), BODY)
    reading_on = g2.lens(FOOTER)
    while g2.lens(FOOTER) == reading_on:
        assert g2.lens(BODY).getbbox()[3] > 7 * 27, "a page has eight lines"
        assert not g2.lens(SCROLL_BAR).getbbox(), "a line is too wide, or the simulator has wrapped it"
        g2.do("down")
    g2.do("down", "click")
    assert hook.behavior() == "allow"


def test_edits_that_differ_only_in_white_space_look_different(machine, g2):
    session = g2.after(machine.stand_in, FOOTER)
    pictures = set()
    for new in ("b", " b", "\tb", "b ", "b\n"):
        call = {"file_path": str(session.project / "a.py"), "old_string": "a", "new_string": new}
        hook = g2.after(lambda call=call: session.ask_for("Edit", **call), BODY)
        pictures.add(g2.lens(BODY).tobytes())
        g2.after(hook.close, BODY)
    assert len(pictures) == 5
