"""On a keyboard only a chord answers, and typing that has lost its box does nothing."""

import string

import app_scenes as scenes
import pytest
from app_driver import (
    ALLOW,
    DENY,
    LAPTOP,
    LONG_COMMAND,
    button,
    card,
    next_frame,
    open_session,
    wait_until_connected,
    wait_until_loaded,
)
from harness.waiting import wait_for
from playwright.sync_api import expect

SINGLE_KEYS = [*string.ascii_letters, *string.digits, "Enter", "Space", "Backspace", "Delete", "Shift+Enter"]
NOTE_ANSWERS = """window.answers = [];
    const { fetch } = window;
    window.fetch = (url, options) => {
        if (String(options?.body).includes("permission_response")) answers.push(JSON.parse(options.body));
        return fetch(url, options);
    };"""
# In the page, as keys sent from here could come at any interval on a busy machine.
TYPE_AT_ONCE = """(text) => [...text].forEach((key) =>
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true })))"""
CHORD = {"key": "Enter", "ctrlKey": True, "shiftKey": True}


@pytest.fixture
def laptop(new_page, pair):
    page = new_page(**LAPTOP)
    page.add_init_script(NOTE_ANSWERS)
    page.goto(pair())
    wait_until_connected(page)
    wait_until_loaded(page)
    return page


def answers(page):
    next_frame(page)
    return page.evaluate("answers")


def focus(page, words=""):
    found = card(page, words)
    found.focus()
    return found


def kept(page):
    return page.get_by_label("Your words")


def test_r_takes_the_reason_for_a_plan(laptop, session):
    hook = scenes.plan(session)
    card(laptop)
    laptop.keyboard.type("jrplease add tests first")
    expect(button(laptop, "Send back")).to_be_enabled()
    for chord in (ALLOW, DENY):
        laptop.keyboard.press(chord)
    assert answers(laptop) == []
    laptop.keyboard.press("Control+Enter")
    assert hook.decision() == {"behavior": "deny", "message": "please add tests first"}
    expect(laptop.get_by_role("article")).to_have_count(0)
    expect(kept(laptop)).to_be_hidden()


@pytest.mark.parametrize("opener", [None, "Always…", "More answers"])
def test_no_single_key_answers(laptop, session, opener):
    scenes.command(session)
    asked = card(laptop)
    if opener:
        button(asked, opener).click()
    targets = asked.locator(".answer")
    expect(targets.first).to_be_enabled()
    # These move, open something, or start the microphone.
    keys = [key for key in [*SINGLE_KEYS, "Control+Enter", "Alt+Enter"] if key not in list("jkrwmo")]
    for target in [asked, *targets.all()]:
        for key in keys:
            # A click ends a sentence, so that each key is tried as the first of one.
            target.evaluate("it => { it.dispatchEvent(new Event('pointerdown')); it.focus() }")
            laptop.keyboard.press(key)
    expect(targets.first).to_be_enabled()
    assert answers(laptop) == []


def test_each_answer_has_a_chord(laptop, session):
    def answer(opener, chord):
        hook = scenes.command(session)
        asked = focus(laptop)
        if opener:
            laptop.keyboard.press(opener)
        expect(asked.locator(f"[aria-keyshortcuts='{chord.replace('Meta', 'Control')}']")).to_be_enabled()
        laptop.keyboard.press(chord)
        decision = hook.decision()
        expect(asked).to_have_count(0)
        return decision

    assert answer(None, ALLOW) == answer(None, "Meta+Shift+Enter") == {"behavior": "allow"}
    assert answer(None, DENY)["behavior"] == "deny"
    assert answer("w", ALLOW)["updatedPermissions"]
    assert answer("m", "Control+Shift+1")["interrupt"]
    assert answer("m", "Control+Shift+2") is None
    laptop.keyboard.press("Control+Shift+H")
    expect(button(laptop, "Leave HUD mode")).to_be_visible()


def test_the_rest_of_a_reason_is_kept_when_its_card_closes(laptop, machine):
    first = machine.stand_in("one").ask_to_run("ls")
    card(laptop, "ls")
    machine.stand_in("two").ask_to_run("rm -rf data")
    card(laptop, "rm -rf")
    laptop.keyboard.type("jrno, ")
    first.close()
    expect(kept(laptop)).to_be_focused()
    laptop.keyboard.type("just ")
    expect(laptop.get_by_role("article")).to_have_count(1)
    card(laptop, "rm -rf")
    laptop.keyboard.type("jam the whole draft\n")
    for chord in ("Control+Enter", ALLOW):
        laptop.keyboard.press(chord)
    assert answers(laptop) == []

    laptop.reload()
    expect(kept(laptop)).to_have_value("no, just jam the whole draft\n")
    button(laptop, "Discard").click()
    expect(kept(laptop)).to_be_hidden()


def test_words_that_an_answer_left_out_are_kept(laptop, session, axe):
    hook = session.ask_to_run("ls")
    focus(laptop)
    laptop.keyboard.type("rthen stop")
    laptop.keyboard.press("Escape")
    button(card(laptop), "Allow").click()
    assert hook.decision() == {"behavior": "allow"}
    expect(kept(laptop)).to_have_value("then stop")
    axe(laptop)


def test_words_are_kept_if_their_prompt_closes_while_the_page_is_gone(laptop, session, client):
    hook = scenes.PROMPTS["question"](session)
    card(laptop).get_by_label("Your own answer").fill("In memory")
    address = laptop.url
    laptop.goto("about:blank")
    hook.close()
    wait_for(lambda: client.messages("permission_cancel"), "the prompt to close")
    laptop.goto(address)
    expect(kept(laptop)).to_have_value("In memory")


def test_a_follow_up_is_kept_when_its_session_ends(laptop, machine):
    shop = scenes.begin(machine, "shop", "shop", "Go on")
    open_session(laptop, "shop")
    laptop.keyboard.type("fand then ")
    shop.event("SessionEnd", reason="other")
    expect(button(laptop, "Resume")).to_be_visible()
    laptop.keyboard.type("push")
    expect(laptop.get_by_label("Follow-up")).to_have_value("and then push")


def test_a_sentence_with_no_box_runs_no_shortcut(laptop, session):
    session.ask_to_run("rm -rf data")
    asked = focus(laptop)
    laptop.evaluate(TYPE_AT_ONCE, "so, remove what work?")
    expect(button(asked, "Allow")).to_be_enabled()
    expect(asked).to_be_focused()
    expect(laptop.get_by_role("dialog")).to_be_hidden()


def test_the_follow_up_box_answers_no_card(laptop, machine):
    scenes.begin(machine, "shop", "shop", "Go on").ask_to_run("rm -rf data")
    open_session(laptop, "shop")
    focus(laptop)
    laptop.keyboard.type("fand then?")
    expect(laptop.get_by_label("Follow-up")).to_have_value("and then?")
    laptop.get_by_label("Follow-up").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    next_frame(laptop)
    expect(laptop.locator(".receipt")).to_be_hidden()
    for chord in (ALLOW, "Control+Enter", DENY):
        card(laptop)
        laptop.keyboard.press(chord)
    expect(laptop.locator(".receipt")).to_be_visible()
    assert answers(laptop) == []


def test_typing_and_scrolling_change_no_mode(laptop, session):
    hook = scenes.plan(session)
    modes = card(laptop).get_by_role("combobox")
    for key in ("a", "A", "ArrowDown", "ArrowRight", "End", "PageDown"):
        modes.focus()
        laptop.keyboard.press(key)
        laptop.keyboard.press("Escape")
        expect(modes).to_have_value("")
    laptop.keyboard.press("Control+Shift+3")
    expect(modes).to_have_value("acceptEdits")
    card(laptop)
    laptop.keyboard.press(ALLOW)
    assert hook.decision()["updatedPermissions"][0]["mode"] == "acceptEdits"


def test_a_digit_picks_nothing_and_a_composition_answers_nothing(laptop, session):
    hook = scenes.PROMPTS["question"](session)
    asked = focus(laptop)
    laptop.keyboard.press("1")
    expect(asked.get_by_label("SQLite")).not_to_be_checked()
    own = asked.get_by_label("Your own answer")
    own.click()
    laptop.keyboard.type("2 files")
    expect(button(asked, "Answer")).to_be_enabled()
    for key in ("Enter", "Control+Enter"):
        laptop.keyboard.press(key)
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        own.dispatch_event("keydown", CHORD | composing)
    assert answers(laptop) == []
    laptop.keyboard.press(ALLOW)
    assert list(hook.decision()["updatedInput"]["answers"].values()) == ["2 files"]
    expect(asked).to_have_count(0)
    expect(kept(laptop)).to_be_hidden()


def test_a_chord_that_began_early_or_repeats_allows_nothing(laptop, session):
    keys = laptop.keyboard
    keys.down("Control")
    keys.down("Shift")
    hook = session.ask_to_run("rm -rf data")
    focus(laptop)
    keys.press("Enter")
    keys.up("Control")
    keys.up("Shift")
    focus(laptop).dispatch_event("keydown", CHORD | {"repeat": True})
    button(card(laptop), "Deny").focus()
    keys.press(ALLOW)
    assert answers(laptop) == []
    focus(laptop)
    keys.press(ALLOW)
    assert hook.behavior() == "allow"


def test_the_chord_needs_an_allow_that_is_on_and_in_view(laptop, session):
    long = session.ask_to_run(LONG_COMMAND)
    focus(laptop)
    laptop.keyboard.press(ALLOW)
    assert answers(laptop) == []
    long.close()
    expect(laptop.get_by_role("article")).to_have_count(0)

    hook = session.ask_to_run("rm -rf data")
    allow = button(focus(laptop), "Allow")
    laptop.set_viewport_size({"width": 1280, "height": round(allow.bounding_box()["y"])})
    expect(allow).not_to_be_in_viewport(ratio=0.2)
    next_frame(laptop)
    expect(allow).to_be_enabled()
    laptop.keyboard.press(ALLOW)
    assert answers(laptop) == []
    expect(allow).to_be_in_viewport(ratio=0.99)
    expect(allow).to_be_enabled()
    laptop.keyboard.press(ALLOW)
    assert hook.behavior() == "allow"
