"""Drives the dashboard's page."""

import io
import re

import zxingcpp
from harness.clv import Clv
from PIL import Image
from playwright.sync_api import Locator, Page

MARKUP = "<img src=x onerror=alert(1)><b>bold"


def panel(page: Page, name: str) -> Locator:
    return page.get_by_role("region", name=name)


def press(scope: Page | Locator, name: str) -> None:
    scope.get_by_role("button", name=name, exact=True).click()


def scan(page: Page, name: str) -> str:
    """Reads a QR code from its pixels."""
    [code] = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.get_by_role("img", name=name).screenshot())))
    return code.bytes.decode()


def pair_in(page: Page, name: str, app: str) -> None:
    page.get_by_role("radio", name=re.compile(f"^{app}")).check()
    page.get_by_label("Device name").fill(name)
    press(page, "Pair")


def names(clv: Clv) -> list[str]:
    return [device["name"] for device in clv.report("devices")]


def regenerate(page: Page, name: str) -> None:
    press(page, f"Regenerate {name}")
    press(page.get_by_role("dialog"), "Regenerate")
