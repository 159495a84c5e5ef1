"""Long content on a phone: the reader, and how code, tables and lists are drawn."""

import app_scenes as scenes
import pytest
from app_driver import SMALL_PHONE, USUAL_PHONE, button, card, flick, open_session, read_all
from harness.stand_in import recorded
from harness.waiting import wait_for
from playwright.sync_api import expect

on_each_phone = pytest.mark.parametrize("size", [SMALL_PHONE, USUAL_PHONE], ids=["small", "usual"])

BROKEN_WORDS = """(table) => {
    const [walker, broken] = [document.createTreeWalker(table, NodeFilter.SHOW_TEXT), []];
    while (walker.nextNode())
        for (const { 0: word, index } of walker.currentNode.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, index);
            range.setEnd(walker.currentNode, index + word.length);
            if (range.getClientRects().length > 1) broken.push(word);
        }
    return broken;
}"""
WIDE_TABLE = "| Package | Installed | Available | Maintainer | Remarks |\n|---|---|---|---|---|\n" + "".join(
    f"| internationalization{row} | 10.{row}.0 | 11.0.0 | infrastructure | Needs a migration of the stored settings |\n"
    for row in range(45)
)


@on_each_phone
def test_flicks_lead_to_allow_and_deny_is_always_at_hand(size, new_phone, session, axe):
    phone, hook = new_phone(viewport=size), scenes.long_edit(session)
    asked = card(phone)
    read_all(asked)
    expect(asked.locator(".hljs-keyword").last).to_be_attached()
    allow, deny = button(asked, "Allow"), button(asked, "Deny")
    expect(allow).not_to_be_in_viewport()
    assert allow.bounding_box()["y"] > asked.get_by_role("insertion").last.bounding_box()["y"]

    for start in ("0", "document.documentElement.scrollHeight - innerHeight - 200"):
        before = phone.evaluate(f"scrollTo(0, {start}), scrollY")
        expect(deny).to_be_in_viewport(ratio=0.99)
        flick(phone)
        phone.wait_for_function(f"() => scrollY > {before} + 190")
    expect(allow).to_be_in_viewport(ratio=0.99)
    assert deny.bounding_box()["y"] == pytest.approx(allow.bounding_box()["y"], abs=1)
    allow.tap()
    assert hook.behavior() == "allow"
    expect(phone.get_by_role("heading", name="Nothing needs you")).to_be_visible()
    assert "read=" not in phone.url

    hook = session.ask_for("Write", file_path=str(session.project / "a.py"), content='print("a")  # b\n' * 40)
    read_all(card(phone))
    expect(asked.locator(".hljs-comment").last).to_be_attached()
    expect(deny).to_be_enabled()
    axe(phone)
    deny.tap()
    assert hook.behavior() == "deny"


@on_each_phone
def test_the_place_survives_a_rotation_a_zoom_and_a_look_at_the_session(size, new_phone, session):
    phone, hook = new_phone(viewport=size), scenes.long_edit(session)
    read_all(card(phone))
    phone.evaluate("document.querySelectorAll('.diff > *')[200].scrollIntoView()")
    line = phone.evaluate(scenes.LINE_AT_TOP)
    assert line >= 200

    def assert_same_place():
        assert phone.evaluate(scenes.LINE_AT_TOP) == pytest.approx(line, abs=1)

    for turned in ({"width": size["height"], "height": size["width"]}, size):
        phone.set_viewport_size(turned)
        assert_same_place()

    button(phone, "Session").tap()
    expect(phone.get_by_role("group", name="Transcript")).to_be_visible()
    phone.go_back()
    expect(phone.locator(".reader")).to_be_visible()
    assert_same_place()
    button(phone, "Back").tap()
    read_all(card(phone))
    assert_same_place()

    phone.context.new_cdp_session(phone).send("Emulation.setPageScaleFactor", {"pageScaleFactor": 1.5})
    phone.wait_for_function("() => visualViewport.scale > 1")
    assert_same_place()
    allow = button(phone, "Allow")
    allow.evaluate("it => it.scrollIntoView()")
    expect(allow).to_be_enabled()
    allow.dispatch_event("click")
    assert hook.behavior() == "allow"


def test_a_swipe_on_a_long_card_scrolls_the_list(new_phone, machine):
    phone = new_phone(viewport=SMALL_PHONE)
    for name in ("one", "two", "three"):
        scenes.long_edit(machine.stand_in(name))
    expect(button(phone, "Read all")).to_have_count(3)
    box = phone.get_by_role("group", name="What is asked").first
    assert box.bounding_box()["y"] < SMALL_PHONE["height"] / 2 < box.bounding_box()["y"] + box.bounding_box()["height"]
    flick(phone)
    wait_for(lambda: phone.locator(".home").evaluate("it => it.scrollTop") > 100, "the list to scroll")
    assert box.evaluate("it => it.scrollTop") == 0


def test_colours_and_changed_words_leave_the_text_as_it_is(phone, session):
    before, after = 'const tax = sum * 0.2; // "<b>" & 😀 now', 'const tax = net * 0.25; // "<b>" & 😀 now'
    session.ask_for("Edit", file_path=str(session.project / "total.js"), old_string=before, new_string=after)
    asked = card(phone)
    expect(asked.get_by_role("deletion").locator(".changed")).to_have_text(["sum", "2"])
    expect(asked.get_by_role("insertion").locator(".changed")).to_have_text(["net", "25"])
    expect(asked.get_by_role("insertion").locator(".hljs-comment")).to_have_text('// "<b>" & 😀 now')
    assert asked.locator(".diff .code").all_text_contents() == [before, after]


def test_code_in_a_reply_is_coloured_and_copied_whole(new_phone, session):
    phone = new_phone(permissions=["clipboard-read", "clipboard-write"])
    story = open_session(phone, "shop")
    code = "\n".join(f"def step_{number}(): return {number}" for number in range(200))
    session.say(f"```python\n{code}\n```")
    expect(story.locator(".hljs-keyword")).to_have_count(400)
    button(story, "Copy the code").tap()
    wait_for(lambda: phone.evaluate("navigator.clipboard.readText()") == code, "the copy")

    session.ask_to_run("git push origin main")
    button(card(phone), "Copy").tap()
    wait_for(lambda: phone.evaluate("navigator.clipboard.readText()") == "git push origin main", "the copy")


@on_each_phone
def test_a_long_table_and_a_long_list_stay_whole_as_they_stream_in(size, new_phone, session):
    phone = new_phone(viewport=size)
    story = open_session(phone, "shop")
    steps = "".join(f"1. Step number {number}, which takes a while to explain in full\n\n" for number in range(80))
    for message, text in enumerate((WIDE_TABLE, steps)):
        for index, start in enumerate(range(0, len(text), 700)):
            piece = {"message_id": f"m{message}", "index": index, "delta": text[start : start + 700]}
            session.tell(recorded("MessageDisplay.partial") | piece | {"final": start + 700 >= len(text)})
        if text == WIDE_TABLE:
            table = story.get_by_role("group", name="Table")
            expect(table.get_by_role("row")).to_have_count(46)
            assert table.evaluate(BROKEN_WORDS) == []
            assert table.evaluate("it => it.scrollWidth > it.clientWidth")
            assert story.evaluate("it => it.scrollWidth <= it.clientWidth")
    expect(story.get_by_role("listitem")).to_have_count(80)
    expect(story.get_by_role("list")).to_have_count(1)


def test_a_wide_table_in_a_plan_breaks_no_word_and_hides_none(new_phone, session):
    phone = new_phone(viewport=SMALL_PHONE)
    session.ask_for("ExitPlanMode", plan=WIDE_TABLE)
    read_all(card(phone))
    table = phone.locator("table")
    assert table.evaluate(BROKEN_WORDS) == []
    assert table.evaluate("it => it.scrollWidth <= innerWidth")


def test_a_question_draws_its_markdown(phone, session):
    options = [{"label": "`sqlite`", "description": "**One** file"}, {"label": "1. Other", "description": ""}]
    hook = session.ask_for("AskUserQuestion", questions=[scenes.STORAGE | {"question": "Use `x`?", "options": options}])
    asked = card(phone)
    expect(asked.locator("code")).to_have_text(["x", "sqlite"])
    expect(asked.locator("strong")).to_have_text("One")
    expect(asked.get_by_label("1. Other")).to_be_visible()
    asked.get_by_label("sqlite").check()
    button(asked, "Answer").tap()
    assert hook.decision()["updatedInput"]["answers"] == {"Use `x`?": "`sqlite`"}


def test_markdown_drops_no_mark_that_may_be_code_and_no_digit(phone, session):
    texts = ["rm build/*.o lib/*.o", "2*3*4", "x**n + y**n", "__init__.py", r"C:\*", "~~a~~", "| a |\n|-|\n| b | 500 |"]
    for position, text in enumerate(texts):
        session.ask_for("ExitPlanMode", plan=text)
        assert text in phone.get_by_role("group", name="What is asked").nth(position).inner_text()


def test_deny_stays_at_hand_while_a_reason_is_written(phone, session):
    scenes.long_edit(session)
    read_all(card(phone))
    phone.keyboard.press("r")
    phone.keyboard.type("Too much")
    phone.reload()
    expect(button(phone, "Deny")).to_be_in_viewport()
    expect(phone.get_by_role("deletion").first).to_be_in_viewport()


def test_a_tap_shows_all_of_a_title_that_is_cut_off(phone, machine):
    scenes.begin(machine, "shop", "Find out why the totals are sometimes off by a cent", "Go")
    open_session(phone, "Find out why")
    title = phone.locator(".session").get_by_role("heading")
    assert title.evaluate("it => it.scrollWidth > it.clientWidth")
    title.tap()
    assert title.evaluate("it => it.scrollWidth <= it.clientWidth")
