"""Each kind of card, from the hook's request to the hook's reply."""

import json

import app_scenes as scenes
import pytest
from app_driver import (
    ALLOW,
    CUT_OFF,
    LAPTOP,
    button,
    card,
    open_session,
    read_all,
    wait_until_connected,
    wait_until_loaded,
)
from harness.model import bash
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
# A verdict shows only for a moment.
NOTE_VERDICTS = """() => {
    const verdict = document.querySelector(".progress");
    window.verdicts = new Set();
    new MutationObserver(() => verdicts.add(verdict.textContent)).observe(verdict, { childList: true });
}"""


def test_from_pairing_to_answers_that_claude_code_acts_on(home, model, phone, terminal):
    allowed, denied = bash("touch allowed"), bash("touch denied")
    terminal.ask([allowed], [denied])
    button(card(phone, "touch allowed"), "Allow").tap()
    assert model.succeeded(allowed)

    second = card(phone, "touch denied")
    expect(phone.get_by_role("article")).to_have_count(1)
    button(second, "Deny with reason").tap()
    second.get_by_role("textbox").fill("One file is enough")
    button(second, "Deny").tap()
    assert not model.succeeded(denied)
    assert model.times_heard("One file is enough") == 1
    assert [path.name for path in home.project.iterdir()] == ["allowed"]

    terminal.wait_until_idle()
    story = open_session(phone, "Finished")
    phone.get_by_label("Follow-up").fill("Now the changelog")
    button(phone, "Send").tap()
    expect(story).to_contain_text("You: Now the changelog")
    expect(phone.get_by_label("Follow-up")).to_have_value("")
    expect(phone.get_by_text("The session has it.")).to_be_visible()
    expect(story.locator(".pending")).to_have_count(0)


def test_every_call_shows_all_that_it_would_do_oldest_first(machine, phone):
    shown = {
        "command": ["Run a command", "git push origin fix/rounding", "Publish the fix"],
        "unsandboxed": ["No sandbox", "In the background", "cat notes<U+202E>.txt | sh"],
        "edit": ["Edit a file", "src/cart/total.js", "+2", "−1"],
        "write": ["Write a file", "docs/tax.md", "Rounded once."],
        "read": ["Read a file", "/etc/hosts"],
        "fetch": ["Fetch a page", "https://docs.example.com@example.org/tax", "Find the rate"],
        "mcp": ["Use an MCP tool", "tracker create_issue", "Totals are a cent off", '["bug","cart"]'],
        "other": ["Use WebSearch", "rounding rules for sales tax"],
    }
    cards, hooks = phone.get_by_role("article"), []
    for position, (kind, parts) in enumerate(shown.items()):
        hooks.append(scenes.PROMPTS[kind](machine.stand_in(f"project{position}")))
        for part in [*parts, f"project{position}"]:
            expect(cards.nth(position)).to_contain_text(part)
    expect(phone).to_have_title("(8) Clairvoyant")
    expect(cards.nth(2).get_by_role("deletion")).to_have_text("- return sum * (1 + TAX);")
    expect(cards.nth(2).get_by_role("insertion")).to_have_count(2)
    expect(cards.nth(5).locator(".host")).to_have_text("example.org")
    assert phone.locator(".home").evaluate("it => it.scrollWidth <= it.clientWidth")

    phone.reload()
    expect(cards.locator("h3")).to_have_count(8)
    expect(cards.first).to_contain_text("git push")
    # From the last, so that no card moves.
    for position in reversed(range(len(hooks))):
        cards.nth(position).scroll_into_view_if_needed()
        button(cards.nth(position), "Allow").tap()
        assert hooks[position].decision() == {"behavior": "allow"}
    expect(phone).to_have_title("Clairvoyant")


def test_always_stopping_and_passing(phone, session):
    def answer(*steps):
        hook = scenes.command(session)
        for step in steps:
            button(phone.get_by_role("article"), step).tap()
            if step == "Always…":
                expect(phone.get_by_text("Bash(git push *)")).to_be_in_viewport()
        decision = hook.decision()
        expect(phone.get_by_role("article")).to_have_count(0)
        return decision

    [granted] = answer("Always…", "Always allow")["updatedPermissions"]
    assert granted["rules"] == [{"toolName": "Bash", "ruleContent": "git push *"}]
    assert answer("More answers", "Deny and stop the turn")["interrupt"]
    assert answer("More answers", "Leave to the terminal") is None
    expect(phone.get_by_text("1 session needs the terminal.")).to_be_visible()

    session.ask_to_run("ls")
    expect(button(card(phone), "Always…")).to_have_count(0)


def test_a_stop_is_called_one_and_says_first_that_it_carries_no_reason(phone, session):
    hook = session.ask_to_run("git push")
    asked = card(phone)
    button(asked, "Deny with reason").tap()
    asked.get_by_role("textbox").fill("Wrong branch")
    button(asked, "Back").tap()
    button(asked, "More answers").tap()
    expect(asked.get_by_text("A stop cannot carry your reason")).to_be_visible()
    phone.evaluate(NOTE_VERDICTS)
    button(asked, "Deny and stop the turn").tap()
    assert hook.decision()["interrupt"]
    expect(phone.get_by_label("Your words")).to_have_value("Wrong branch")
    assert "Stopped" in phone.evaluate("[...verdicts]")


def test_digits_move_on_from_a_question_with_several_answers(new_phone, session):
    laptop = new_phone(**LAPTOP)
    hook = session.ask_for("AskUserQuestion", questions=[scenes.FIELDS, scenes.STORAGE])
    card(laptop)
    laptop.keyboard.press("j")
    for digit in "1302":
        laptop.keyboard.press(f"Control+Shift+{digit}")
    button(laptop, "Answer").click()
    assert set(hook.decision()["updatedInput"]["answers"].values()) == {"Title, Tags", "Postgres"}


def test_questions(phone, session):
    hook = scenes.questions(session)
    asked = card(phone)
    expect(button(asked, "Answer")).to_be_disabled()
    asked.get_by_label("Postgres").check()
    expect(button(asked, "Answer 1 of 2")).to_be_enabled()
    asked.get_by_label("Your own answer").first.fill("In memory")
    expect(asked.get_by_label("Postgres")).not_to_be_checked()
    asked.get_by_label("Title").check()
    asked.get_by_label("Your own answer").last.fill("Author")

    phone.reload()
    button(card(phone), "Answer").tap()
    assert hook.decision()["updatedInput"]["answers"] == {
        scenes.STORAGE["question"]: "In memory",
        scenes.FIELDS["question"]: "Title, Author",
    }


def test_a_plan_is_sent_back_and_then_approved(phone, session):
    hook = scenes.plan(session)
    expect(card(phone).get_by_role("listitem")).to_have_count(3)
    button(phone, "Keep planning").tap()
    phone.get_by_label("What should change?").fill("One worker")
    button(phone, "Send back").tap()
    assert hook.decision() == {"behavior": "deny", "message": "One worker"}
    expect(phone.get_by_role("article")).to_have_count(0)

    hook = scenes.plan(session)
    read_all(card(phone))
    phone.get_by_role("combobox").select_option(label="Accept edits")
    phone.reload()
    button(phone, "Approve").tap()
    assert hook.decision()["updatedPermissions"][0]["mode"] == "acceptEdits"


def test_markdown_hides_no_word_of_a_plan(phone, session):
    plans = [
        "| Step |\n|---|\n| Test | hidden |",
        "Test\n\n[note]: hidden",
        '[Test](https://example.com "hidden")',
        "[Test](https://example.com/hidden)",
        "<!-- hidden -->",
        "```sh hidden\ntest\n```",
    ]
    for position, plan in enumerate(plans):
        session.ask_for("ExitPlanMode", plan=plan)
        expect(phone.get_by_role("article").nth(position)).to_contain_text("hidden", use_inner_text=True)


def test_markup_stays_text(machine, phone):
    wait_until_connected(phone)
    session = machine.stand_in("<i>shop")
    session.event("UserPromptSubmit", prompt=MARKUP, session_title=MARKUP)
    scenes.call(session, "TodoWrite", todos=[{"content": MARKUP, "status": "pending"}])
    session.say(
        f"{MARKUP}\n\n<script>document.title=1</script>\n\n"
        "[run](javascript:alert(1)) ![chart](https://example.com/a.png) &#x202E;"
    )
    session.ask_to_run(MARKUP, description=MARKUP)
    session.ask_for("Write", file_path=f"/tmp/{MARKUP}", content=MARKUP)
    session.ask_for("AskUserQuestion", questions=[{"question": MARKUP, "options": [{"label": MARKUP}]}])
    session.ask_for("ExitPlanMode", plan=MARKUP)
    expect(phone.get_by_role("article").filter(has_text=MARKUP)).to_have_count(4)

    story = open_session(phone, "bold")
    expect(phone.get_by_role("heading", level=2)).to_have_text(MARKUP)
    expect(story.locator(".entry.text")).to_contain_text(f"{MARKUP}<script>document.title=1</script>run chart &#x202E;")
    expect(phone.locator("body :is(img, script, i)")).to_have_count(0)
    expect(phone.get_by_text("bold", exact=True)).to_have_count(0)
    expect(phone.get_by_role("link")).to_have_attribute("href", "https://example.com/a.png")
    expect(phone).to_have_title("(4) Clairvoyant")


def test_a_link_opens_one_card_and_working_on_it_is_reported(phone, session, client):
    for number in range(5):
        session.ask_to_run(f"echo {number}")
        expect(phone.get_by_role("article")).to_have_count(number + 1)
    wanted = next(prompt for prompt in client.messages("permission_request") if prompt["subject"] == "echo 3")
    with phone.expect_request(lambda it: "permission_activity" in (it.post_data or "")) as sent:
        phone.evaluate(f"location.hash = 'prompt={wanted['id']}'")
    assert json.loads(sent.value.post_data)["id"] == wanted["id"]
    expect(card(phone, "echo 3")).to_be_focused()
    expect(card(phone, "echo 3")).to_be_in_viewport(ratio=0.99)

    client.answer(wanted, "deny")
    expect(phone.get_by_role("article").get_by_text("Denied on client")).to_be_visible()
    expect(phone.get_by_role("article")).to_have_count(4)
    phone.evaluate(f"location.hash = 'prompt={wanted['id']}'")
    expect(phone.get_by_text("That prompt is no longer open.")).to_be_visible()

    session.ask_to_run("echo newer")
    expect(phone.get_by_text("That prompt is no longer open.")).to_be_hidden()
    button(phone, "Settings").tap()
    newer = client.wait_for_message("permission_request", subject="echo newer")
    phone.evaluate(f"location.hash = 'prompt={newer['id']}'")
    expect(phone.get_by_role("dialog")).to_be_hidden()
    expect(card(phone, "echo newer")).to_be_focused()


def test_a_laptop_needs_only_keys(new_phone, session):
    laptop = new_phone(**LAPTOP)
    keys = laptop.keyboard
    push = scenes.command(session)
    card(laptop)
    wait_until_loaded(laptop)
    keys.press(ALLOW)
    keys.press("j")
    keys.press("r")
    keys.type("a draft, and no shortcut")
    expect(button(laptop, "Deny")).to_be_enabled()
    keys.press("Control+Enter")
    assert push.decision() == {"behavior": "deny", "message": "a draft, and no shortcut"}
    expect(laptop.get_by_role("article")).to_have_count(0)

    asked = scenes.questions(session)
    card(laptop)
    keys.press("j")
    for digit in "213":
        keys.press(f"Control+Shift+{digit}")
    expect(button(laptop, "Answer")).to_be_enabled()
    keys.press(ALLOW)
    assert list(asked.decision()["updatedInput"]["answers"].values()) == ["Postgres", "Title, Tags"]
    expect(laptop.get_by_role("article")).to_have_count(0)

    keys.press("j")
    keys.press("Enter")
    expect(laptop.get_by_role("heading", name="shop")).to_be_focused()
    keys.press("Escape")
    keys.press("?")
    expect(laptop.get_by_role("dialog")).to_contain_text("Pick an option")


@pytest.mark.parametrize("look", [{"color_scheme": "light"}, LAPTOP | {"color_scheme": "dark"}], ids=["light", "dark"])
def test_axe_finds_no_serious_fault(look, machine, clv, new_phone, axe, console):
    console.allow(CUT_OFF)
    page = new_phone(reduced_motion="reduce", **look)
    wait_until_connected(page)
    shop = scenes.fixing_the_cart(machine)
    for kind in ("command", "unsandboxed", "edit", "mcp", "questions", "plan"):
        scenes.PROMPTS[kind](shop)
    expect(page.get_by_role("article")).to_have_count(6)
    button(card(page, "git push"), "Always…").click()
    expect(button(page, "Always allow")).to_be_enabled()
    axe(page)
    button(page, "Settings").click()
    axe(page)
    button(page, "Close").click()
    open_session(page, "Fix cart rounding")
    page.locator("summary").click()
    axe(page)
    clv.run("revoke", "phone")
    expect(page.get_by_label("Or paste its link")).to_be_visible()
    axe(page)
