"""The app's table of glyphs against the simulator, which leaves blank thousands that the published metrics list.

It checks the alphabets and symbols. `REMAKE_FONT=1 scripts/test g2 -k font` measures all, and writes the table anew.
"""

import json
import os
import re
from pathlib import Path

import pytest
from harness.files import serving
from harness.waiting import wait_for
from simulator import TOOLS, Simulator

WEB = Path(__file__).parents[2] / "relayd/web"
TABLE = WEB / "g2/font.js"
BEFORE_CJK, ALL = 0x2E80, 0x20000
SPACE = {" ": 6}
# What follows each glyph: two spaces and a bar, up to where its ink ends.
TAIL_PIXELS = 13
HEAD = """// Written by tests/g2/test_font.py.

/** All that the lens draws, by the most pixels that it takes before any neighbour. @type {[number, string][]} */
export const GLYPHS = [
"""


@pytest.fixture
def probe(tmp_path):
    (tmp_path / "index.html").write_text('<meta charset="utf-8"><script type="module" src="font-probe.js"></script>')
    for part in (
        "node_modules/@evenrealities/pretext",
        Path(__file__).with_name("font-probe.js"),
        WEB / "vendor/even_hub_sdk",
    ):
        (tmp_path / Path(part).name).symlink_to(TOOLS / part)
    with serving(tmp_path) as address:
        yield address


def measure(simulator):
    widths = dict(SPACE)
    while True:
        simulator.after(lambda: simulator.touch("click"), pause=0.05)
        (logged,) = wait_for(lambda: simulator.take_logged("cells "), "the glyphs' places")
        if not (cells := json.loads(logged.removeprefix("cells "))):
            return widths
        lens = simulator.lens()
        for glyph, width, x, y in cells:
            end = lens.crop((x, y + 4, x + 72, y + 23)).getbbox()[2]
            if lens.crop((x, y, x + end - TAIL_PIXELS // 2, y + 27)).getbbox():
                widths[glyph] = max(width, end - TAIL_PIXELS)


def write_table(widths):
    rows = []
    for width in sorted(set(widths.values())):
        glyphs = "".join(glyph for glyph in widths if widths[glyph] == width)
        rows += [[width, glyphs[start : start + 100]] for start in range(0, len(glyphs), 100)]
    TABLE.write_text(HEAD + "".join(f"  {json.dumps(row, ensure_ascii=False)},\n" for row in rows) + "];\n")


def test_the_table_holds_just_what_the_simulator_draws(machine, probe):
    limit = ALL if "REMAKE_FONT" in os.environ else BEFORE_CJK
    drawn = measure(machine.adopt(Simulator(machine.home, f"{probe}/#{limit}")))
    if limit == ALL:
        write_table(drawn)
    rows = map(json.loads, re.findall(r"^  (\[.*\]),$", TABLE.read_text(), re.MULTILINE))
    assert {glyph: width for width, glyphs in rows for glyph in glyphs if ord(glyph) < limit} == drawn
    assert {chr(code) for code in range(32, 127)} - set(drawn) == {"`"}
