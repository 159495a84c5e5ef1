"""The list of sessions says which of them need the user."""

import app_scenes as scenes
from app_driver import SMALL_PHONE, button, glasses_sized, open_session
from playwright.sync_api import expect


def test_the_list_is_ordered_by_need_and_says_what_is_unread(machine, phone, axe):
    sessions = scenes.many_sessions(machine)
    rows = phone.get_by_role("navigation").locator(".row")
    expect(phone.get_by_text("1 session failed.")).to_be_visible()
    for name in ("blog", "docs", "infra"):
        open_session(phone, f"Tidy the {name}")
        button(phone, "Back").tap()
    titles = ["Speed up uploads", "Add search", "Fix cart rounding", "Tidy the infra", "Tidy the docs", "Tidy the blog"]
    expect(rows.locator("b")).to_have_text(titles)
    expect(rows.locator(".state")).to_have_text(
        ["Failed just now", "Finished just now", "Working", *["Finished just now"] * 3]
    )
    expect(rows.nth(0)).to_contain_text("Request rejected (429)")
    expect(rows.nth(1).locator(".gist").first).to_have_text("wiki · Shall I leave the drafts out?")
    axe(phone)

    phone.clock.install(time=phone.evaluate("Date.now()") / 1000 + 25 * 60)
    phone.reload()
    expect(rows.filter(has_text="Unread").locator("b")).to_have_text(titles[:2])
    expect(rows.nth(1)).to_contain_text("Finished 25 min ago")

    sessions["blog"].event("UserPromptSubmit", prompt="Again")
    sessions["blog"].event("Stop")
    sessions["infra"].ask_to_run("ls")
    expect(rows.locator("b")).to_have_text([titles[index] for index in (3, 0, 5, 1, 2, 4)])


def test_cards_of_one_project_with_a_long_name_differ(machine, new_phone, pair):
    phone, hud = new_phone(viewport=SMALL_PHONE), new_phone(link=pair("hud") + "&hud", **glasses_sized())
    for number, command in enumerate(("git push", "npm publish")):
        session = machine.stand_in(f"session{number}", "customer-portal-frontend-and-shared-components")
        session.event("UserPromptSubmit", prompt="Go", session_title=f"Task {number}")
        session.ask_to_run(command)
        where = phone.locator(".where").nth(number)
        expect(where).to_contain_text(f"components · Task {number}")
        assert where.evaluate("it => it.scrollWidth <= it.clientWidth")

    expect(hud.locator("footer")).to_contain_text("1 more")
    hud.keyboard.press("Escape")
    expect(hud.locator(".choice b")).to_contain_text(["git push", "npm publish"])
