"""Takes pictures of the web app. `scripts/screenshots` runs it, and the test suite does not."""

import io
import os
from pathlib import Path
from urllib.parse import urlsplit

import app_scenes as scenes
import pytest
from app_driver import (
    CUT_OFF,
    LAPTOP,
    LONG_COMMAND,
    USUAL_PHONE,
    button,
    card,
    glasses_sized,
    hud_select,
    open_session,
    read_all,
    wait_until_connected,
)
from harness.stand_in import recorded
from PIL import Image, ImageDraw
from playwright.sync_api import Page, expect

LOOKS = {
    "light": {"color_scheme": "light"},
    "dark": {"color_scheme": "dark"},
    "laptop": LAPTOP | {"device_scale_factor": 1},
    "hud-480": glasses_sized(480, 640),
    "hud-600": glasses_sized(600, 600),
}


def picture(page: Page) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")


def save(name: str, pictures: list[Image.Image], columns: int = 4) -> None:
    """Side by side, each in a rounded frame."""
    (width, height), gap = pictures[0].size, 40
    columns = min(columns, len(pictures))
    rows = -(-len(pictures) // columns)
    sheet = Image.new("RGBA", (columns * (width + gap) - gap, rows * (height + gap) - gap))
    mask = Image.new("L", (width, height))
    frame = {"xy": (0, 0, width - 1, height - 1), "radius": 24}
    ImageDraw.Draw(mask).rounded_rectangle(**frame, fill=255)
    for index, one in enumerate(pictures):
        ImageDraw.Draw(one).rounded_rectangle(**frame, outline="#8c9491", width=2)
        sheet.paste(one, (index % columns * (width + gap), index // columns * (height + gap)), mask)
    sheet.save(Path(os.environ["PICTURES"]) / f"{name}.webp", quality=90)


def test_docs(machine, new_phone, pair):
    light, dark = new_phone("phone"), new_phone("tablet", color_scheme="dark")
    laptop = new_phone("laptop", **LAPTOP | {"device_scale_factor": 1.5})
    hud = new_phone(link=f"{pair('glasses')}&hud", **glasses_sized())
    wait_until_connected(light)
    sessions = scenes.a_working_day(machine)
    scenes.with_work_to_check(machine, sessions["shop"])
    work = []
    for page in (light, dark):
        open_session(page, "Fix cart rounding")
    expect(dark.get_by_text("npm run lint")).to_be_visible()
    work.append(picture(dark))
    light.get_by_role("button", name="npm test -- invoice").click()
    expect(light.get_by_text("1 failed")).to_be_visible()
    work.append(picture(light))
    button(dark, "Changes").click()
    expect(dark.locator(".hljs-string")).to_be_visible()
    work.append(picture(dark))
    for page in (light, dark):
        page.goto(page.url.split("#")[0] + "#")

    push = scenes.command(sessions["shop"])
    card(light)
    inbox = picture(light)
    expect(hud_select(hud, "Allow")).to_be_enabled()
    huds = [picture(hud)]
    push.close()
    change = scenes.edit(sessions["shop"])
    card(dark, "Edit a file")

    scenes.PROMPTS["question"](sessions["wiki"])
    card(laptop, "Storage")
    expect(laptop.get_by_text("Settled at the desk")).to_have_count(0)
    laptop.keyboard.press("j")
    save("laptop", [picture(laptop)])
    change.close()
    save("phone", [inbox, *work])
    expect(hud.get_by_role("heading")).to_have_text("Storage")
    expect(hud_select(hud, "SQLite")).to_be_enabled()
    save("hud", [*huds, picture(hud)])


@pytest.mark.parametrize("look", LOOKS)
def test_gallery_of_cards(look, machine, new_phone, pair):
    is_hud = look.startswith("hud")
    page = new_phone(link=pair() + "&hud" * is_hud, **LOOKS[look])
    shop, pictures = scenes.fixing_the_cart(machine), []
    asked = page.locator(".choice", has_text="More…") if is_hud else button(page, "More answers")
    long = {"long": lambda it: it.ask_to_run(LONG_COMMAND), "too long": lambda it: it.ask_to_run("echo x; " * 40_000)}
    for ask in (scenes.PROMPTS | long).values():
        hook = ask(shop)
        expect(asked).to_be_enabled()
        pictures.append(picture(page))
        hook.close()
        expect(asked).to_have_count(0)
        expect(page.get_by_role("article")).to_have_count(0)
    save(f"cards-{look}", pictures, 3 if look == "laptop" else 5)


@pytest.mark.parametrize("look", ["light", "dark"])
def test_gallery_of_reading(look, machine, new_phone):
    page, pictures = new_phone(**LOOKS[look], viewport=USUAL_PHONE), []
    wait_until_connected(page)
    sessions = scenes.many_sessions(machine)
    expect(page.get_by_text("Shall I leave")).to_be_visible()
    open_session(page, "Tidy the blog")
    sessions["blog"].say(scenes.RICH_REPLY)
    expect(page.locator(".hljs-comment").first).to_be_visible()
    pictures.append(picture(page))
    button(page, "Back").click()
    pictures.append(picture(page))
    hook = scenes.long_edit(sessions["shop"])
    expect(card(page).locator(".hljs-keyword").last).to_be_attached()
    pictures.append(picture(page))
    read_all(card(page))
    for place in (0, 100_000):
        page.evaluate(f"scrollTo(0, {place})")
        card(page)
        pictures.append(picture(page))
    hook.close()
    sessions["shop"].ask_for("ExitPlanMode", plan=scenes.RICH_REPLY)
    read_all(card(page, "Approve a plan"))
    card(page)
    pictures.append(picture(page))
    save(f"reading-{look}", pictures, 6)


@pytest.mark.parametrize("look", ["light", "laptop"])
def test_gallery_of_steering(look, machine, new_phone):
    page, pictures = new_phone(**LOOKS[look]), []
    wait_until_connected(page)
    sessions = scenes.a_working_day(machine)
    shop = sessions["shop"]
    refused = {"tool_input": {"command": "git push --force"}, "tool_use_id": "refused"}
    for event in ("PreToolUse.Bash", "PermissionDenied.Bash"):
        shop.tell(recorded(event) | refused)
    sessions["wiki"].tell(recorded("SessionEnd.prompt_input_exit"))

    def take(words: str) -> None:
        expect(page.get_by_text(words).filter(visible=True).first).to_be_visible()
        pictures.append(picture(page))

    take("Recent")
    open_session(page, "Fix cart rounding")
    take("Ask me")
    button(page.locator(".session"), "Stop").click()
    take("Still running")
    page.go_back()
    open_session(page, "Add search")
    take("Resume")
    save(f"steering-{look}", pictures, 2 if look == "laptop" else 4)


@pytest.mark.parametrize("look", ["light", "dark", "laptop"])
def test_gallery_of_states(look, machine, clv, new_phone, console):
    console.allow(CUT_OFF)
    page, pictures = new_phone(**LOOKS[look]), []

    def take(words: str) -> None:
        expect(page.get_by_text(words).filter(visible=True).first).to_be_visible()
        page.wait_for_timeout(700)
        pictures.append(picture(page))

    take("No sessions yet")
    sessions = scenes.a_working_day(machine)
    sessions["photos"].event(
        "Notification", notification_type="elicitation_dialog", message="Claude Code needs your input"
    )
    take("Needs the terminal")
    button(page, "Settings").click()
    take("Appearance")
    button(page, "Close").click()
    scenes.command(sessions["shop"])
    for opener, words in (("Always…", "Always allow"), ("Deny with reason", "Back"), ("More answers", "stop the turn")):
        button(card(page), opener).click()
        take(words)
        button(page, "Back").click()
    open_session(page, "Fix cart rounding")
    take("Run a command")
    clv.freeze()
    button(card(page), "Allow").click()
    take("Sending…")
    clv.thaw()
    expect(page.get_by_role("article")).to_have_count(0)
    page.locator("summary").click()
    page.get_by_label("Follow-up").fill("Add a test for it too")
    button(page, "Send").click()
    take("Push")
    page.go_back()
    clv.run("pause")
    take("clv resume")
    clv.run("resume")
    scenes.plan(sessions["photos"])
    card(page)
    clv.kill()
    take("Cannot reach")
    clv.start(urlsplit(page.url).port)
    wait_until_connected(page)
    clv.run("revoke", "phone")
    take("revoked")
    save(f"states-{look}", pictures, 3 if look == "laptop" else 6)
