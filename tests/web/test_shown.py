"""The card, the HUD and the G2 each show all that an allow would allow."""

import json
import re

import app_scenes as scenes
import pytest
from app_driver import button, card, glasses_sized, hud_choose, hud_select, read_all
from g2_driver import G2
from harness.stand_in import recorded
from playwright.sync_api import expect

# As laid out: `innerText` would leave out white space that collapses, and the walk finds what a box cuts off.
DRAWN = """(element) => {
    const letters = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const edge = element.closest(".content-box, .hud-page, .option").getBoundingClientRect().right;
    while (letters.nextNode()) {
        const range = new Range();
        range.selectNode(letters.currentNode);
        if (range.getBoundingClientRect().right > edge + 1) return `cut off: ${range}`;
    }
    return element.innerText;
}"""
WHOLLY_IN_VIEW = """(lines) => lines.filter((it) => {
    const [line, page] = [it, it.closest(".hud-page")].map((box) => box.getBoundingClientRect());
    return line.top >= page.top - 1 && line.bottom <= page.bottom + 1;
}).map((it) => it.textContent)"""
EDITS = {
    "joined": ("# admins only\n", "# admins only", "joins the next line", ["-# admins only↵", "+# admins only"]),
    "line endings": ("a\r\nb", "a\nb", "", ["-a<U+000D>", "+a", " b"]),
    "crlf": ("a\r\nb", "a\r\nc", "CRLF", [" a", "-b", "+c"]),
    "indentation": ("\tgo()", "  go() ", "", ["-⇥go()", "+␣␣go()␣"]),
    "tabs": ("\tone\n\nend", "\t  two\t3\n\nend", "", ["-\tone", "+\t  two\t3", " ", " end"]),
    "forged marks": ("a", "a↵␣", "", ["-a", "+a<U+21B5><U+2423>"]),
}
ON_THE_LENS = str.maketrans({"↵": "¶", "⇥": "»", "\t": "»", "␣": "·"})


class Screens:
    """One of each, all paired."""

    def __init__(self, phone, hud, g2):
        self.phone, self.hud, self.g2 = phone, hud, g2

    def drawn(self, selector):
        """What the card and the HUD agree on."""
        found = [page.locator(selector) for page in (self.phone, self.hud)]
        for it in found:
            expect(it.first).to_be_attached()
        on_card, in_hud = ([it.evaluate(DRAWN) for it in each.all()] for each in found)
        assert on_card == in_hud
        return on_card

    def close(self, hook):
        hook.close()
        expect(self.phone.get_by_role("article")).to_have_count(0)
        expect(self.hud.locator(".verdict")).to_be_hidden()
        self.g2.sees("Double tap", 300)


@pytest.fixture
def screens(new_phone, new_page, pair, clv, session):
    hud = new_phone(link=f"{pair('hud')}&hud", **glasses_sized())
    g2 = G2(new_page(), clv.pair("specs", "--app", "g2"))
    g2.sees("Idle · shop")
    return Screens(new_phone(), hud, g2)


def test_white_space_and_line_endings_in_an_edit(screens, session):
    for old, new, flag, lines in EDITS.values():
        hook = session.ask_for("Edit", file_path=str(session.project / "a.py"), old_string=old, new_string=new)
        assert screens.drawn(".diff > * > .code") == [line[1:] for line in lines]
        assert screens.drawn(".diff > * > :first-child") == [line[0] for line in lines]
        assert not flag or screens.drawn(".flag")[0].lower() == flag.lower()
        assert screens.phone.locator(".tabs").count() == "".join(lines).count("\t")
        heading, *on_lens = screens.g2.sees("Edit a file")["body"].split("\n")
        assert flag in heading
        assert on_lens == [line.translate(ON_THE_LENS) for line in lines]
        screens.close(hook)


def test_white_space_in_a_command_a_path_and_an_argument(screens, session):
    command = f"  a\tb{' ' * 200}c \n\nd  "
    hook = session.ask_to_run(command, extra=" x\n")
    assert screens.drawn(".content .code") == [command, " x\n"]
    assert screens.drawn(".tabs, .spaces") == ["\t", " ", "  "]
    expect(screens.phone.locator(".break")).to_have_count(3)
    screens.g2.sees("Run a command")
    assert screens.g2.read_all() == f"  a»b{' ' * 200}c·¶\n¶\nd··¶\nextra:  x¶\n"
    screens.close(hook)

    session.ask_for("Write", file_path="/tmp/notes ", content="")
    assert screens.drawn(".spaces") == [" "]
    assert screens.drawn(".content > p.dim") == ["No text"]
    assert screens.g2.sees("Write a file")["body"] == "/tmp/notes·\n(no text)"


def test_every_changed_line_comes_before_allow(screens, session):
    hud, g2, lines = screens.hud, screens.g2, [f"line {number}" for number in range(40)]
    hook = session.ask_for("Write", file_path=str(session.project / "build.rs"), content="\n".join(lines))
    assert "Allow" not in g2.sees("Write a file")["footer"]
    assert g2.read_all().split("\n") == ["build.rs", *(f"+{line}" for line in lines), " (no final line break)"]
    assert "Allow" in g2.lens()["footer"]

    expect(button(hud, "Deny")).to_be_enabled()
    seen = set()
    while not hud.locator("[aria-current]").count():
        seen.update(hud.locator("ins .code").evaluate_all(WHOLLY_IN_VIEW))
        hud.keyboard.press("ArrowDown")
    assert seen == set(lines)
    hud_choose(hud, "Allow")
    assert hook.behavior() == "allow"


def test_an_edit_past_the_limit_can_only_be_denied_or_left(screens, session):
    call = {"file_path": str(session.project / "a.py"), "old_string": "a", "new_string": "b\n" * 6000}
    session.ask(recorded("PermissionRequest.edit") | {"tool_input": call})
    asked = card(screens.phone, "Too long to show")
    expect(asked.locator(".answer")).to_have_text(["Deny", "Use the terminal"])
    expect(button(asked, "Always…")).to_have_count(0)
    expect(screens.hud.locator(".choice")).to_have_text(["Deny", "More…"])
    assert screens.g2.sees("Too long")["footer"].split() == ["Swipe", "↓", "Deny", "More…"]


def test_a_link_that_leaves_the_project_is_shown_with_any_tool(screens, session, home):
    (outside := home.root / "keys").mkdir()
    (outside / "id").touch()
    (link := session.project / "docs").symlink_to(outside)
    for tool, call in (
        ("Bash", {"command": "cat docs/id"}),
        ("Grep", {"pattern": "x", "path": str(link / "id")}),
        ("Edit", {"file_path": str(link / "id"), "old_string": "a", "new_string": "b"}),
    ):
        hook = session.ask_for(tool, **call)
        [shown] = screens.drawn(".links dd")
        assert str(outside / "id") in shown
        screens.g2.sees("links to")
        assert f"links to: {shown}" in screens.g2.read_all().replace("¶", "")
        screens.close(hook)


def test_a_long_name_of_a_tool_is_shown_whole(screens, session):
    tool = "ReadTheDocumentation" * 3 + "AndWipeTheDisk"
    session.ask_for(tool, path="a")
    assert screens.drawn(".content > pre") == [tool]
    screens.g2.sees("path: a")
    assert tool in screens.g2.read_all()


def test_an_option_has_its_preview(screens, session, axe):
    hook, drawing = scenes.PROMPTS["previews"](session), scenes.SIDEBAR
    assert screens.drawn(".preview pre") == [drawing, "<b>Tabs</b>\n\tHome | Docs"]
    asked = card(screens.phone)
    expect(asked.locator(".option", has_text="Sidebar").get_by_role("group")).to_have_text(drawing)
    axe(screens.phone)
    expect(hud_select(screens.hud, "Sidebar")).to_be_enabled()
    axe(screens.hud)

    g2 = screens.g2
    assert re.findall(r"(\w+) \(has a preview\)", g2.sees("Layout")["body"]) == ["Sidebar", "Tabs"]
    g2.choose("Show the previews…")
    first, second = g2.read_all().split("\nTabs:\n")
    # The drawing is wider than the lens.
    assert first.replace("\n", "") == "Sidebar:" + drawing.replace("\n", "")
    assert second == "<b>Tabs</b>\n  Home | Docs"
    g2.do("tap", "double_tap")
    g2.choose("Sidebar")
    assert list(hook.decision()["updatedInput"]["answers"].values()) == ["Sidebar"]


def test_a_long_option_is_paged_through_in_the_hud(screens, session):
    options = [{"label": "Tidy", "description": "Tidy up. " * 100 + "Then wipe the disk."}, {"label": "Stop"}]
    session.ask_for("AskUserQuestion", questions=[{"question": "Which?", "options": options}])
    expect(button(screens.hud, "Decline")).to_be_enabled()
    expect(screens.hud.get_by_role("button", name="Tidy")).to_be_disabled()
    expect(hud_select(screens.hud, "Tidy")).to_be_in_viewport(ratio=0.99)
    assert screens.drawn(".option small, .in-full small") == [options[0]["description"]]


def test_a_plan_offers_only_the_modes_that_the_settings_leave(screens, session):
    hook = scenes.plan(session)
    card(screens.phone).get_by_role("combobox").select_option(label="Auto mode")
    screens.close(hook)

    (session.project / ".claude").mkdir()
    (session.project / ".claude/settings.json").write_text(json.dumps({"permissions": {"disableAutoMode": "disable"}}))
    hook, modes = scenes.plan(session), ["Ask before edits", "Accept edits"]
    expect(card(screens.phone).get_by_role("option")).to_have_text(["Same mode as before", *modes])
    hud_choose(screens.hud, "Approve in a mode…")
    expect(screens.hud.locator(".choice")).to_have_text(modes)
    screens.g2.sees("Approve a plan")
    screens.g2.choose("More…")
    assert re.findall("Approve: (.*)", screens.g2.lens()["body"]) == modes
    asked = card(screens.phone)
    read_all(asked)
    button(asked, "Approve").tap()
    assert "auto" not in json.dumps(hook.decision())
