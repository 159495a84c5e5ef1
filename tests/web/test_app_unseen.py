"""Ways in which words could stay out of sight, or a button could come under a finger, without a scroll or a redraw."""

import pytest
from playwright.sync_api import expect

GLASSES = {"viewport": {"width": 480, "height": 640}, "is_mobile": False}
# In the page, as a tap sent from here could come any time later on a busy machine.
PRESS = """(names) => names.forEach((name) =>
    [...document.querySelectorAll("button")].find((it) => it.textContent === name).click())"""
ALLOW_ON_RESIZE = """() => addEventListener("resize", () => {
    document.querySelector("article .primary").click();
    window.hasClicked = true;
})"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def question(words, **details):
    options = [{"label": label, "description": ""} for label in ("Red", "Blue")]
    return [{"question": words, "header": "Colour", "multiSelect": False, "options": options} | details]


@pytest.fixture
def hud(new_phone, pair):
    return new_phone(link=f"{pair()}&hud", **GLASSES)


@pytest.mark.parametrize(
    "plan",
    ["- " * 30 + "wipe the disk", "> " * 60 + "wipe the disk", "|a" * 60 + "|wipe the disk|\n" + "|-" * 61 + "|"],
    ids=["lists", "quotes", "columns"],
)
def test_no_word_of_a_plan_lies_past_the_edge(phone, session, plan):
    session.ask_for("ExitPlanMode", plan=plan)
    box = phone.get_by_role("group", name="What is asked")
    expect(box).to_contain_text("wipe the disk")
    assert box.evaluate("it => it.scrollWidth <= it.clientWidth")


def test_a_card_takes_no_tap_as_the_screen_turns(phone, session):
    hook = session.ask_to_run("rm -r build")
    expect(button(phone, "Allow")).to_be_enabled()
    phone.evaluate(ALLOW_ON_RESIZE)
    phone.set_viewport_size({"width": 740, "height": 360})
    phone.wait_for_function("() => window.hasClicked")
    button(phone, "Deny").tap()
    assert hook.behavior() == "deny"


def test_a_double_tap_that_leaves_the_hud_allows_nothing(phone, session):
    hook = session.ask_to_run("rm -r build")
    expect(button(phone, "Allow")).to_be_enabled()
    phone.evaluate("location.hash = 'hud'")
    expect(button(phone, "More…")).to_be_enabled()
    phone.keyboard.press("Escape")
    phone.evaluate(PRESS, ["Leave HUD mode", "Allow"])
    button(phone, "Deny").tap()
    assert hook.behavior() == "deny"


def test_a_tick_moves_no_choice_in_the_hud(hud, session):
    session.ask_for("AskUserQuestion", questions=question("Which?", multiSelect=True))
    blue = hud.get_by_role("button", name="Blue")
    expect(blue).to_be_enabled()
    expect(button(hud, "Done")).to_be_disabled()
    place = blue.bounding_box()
    blue.tap()
    expect(blue).to_have_attribute("aria-pressed", "true")
    assert blue.bounding_box() == place
    expect(button(hud, "Done")).to_be_enabled()


def test_the_hud_takes_no_answer_to_an_unread_question(hud, session):
    session.ask_for("AskUserQuestion", questions=question("Think of this. " * 100))
    expect(button(hud, "Decline")).to_be_enabled()
    assert button(hud, "Red").is_disabled()
