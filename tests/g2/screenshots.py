"""Takes pictures of the lens. `scripts/screenshots` runs it, and the test suite does not."""

import os
from pathlib import Path

import app_scenes as scenes
from PIL import Image, ImageOps
from simulator import BODY, FOOTER

MARGIN, GAP = 16, 12


def test_docs(machine, g2):
    shop = g2.after(machine.stand_in, FOOTER)
    shop.event("UserPromptSubmit", prompt="Totals are a cent off. Find out why.")
    scenes.call(shop, "Read", file_path=str(shop.project / "src/cart/total.js"))
    shop.say("The tax is rounded once for each line, and the errors add up. I will round it once, at the end.")
    g2.after(lambda: scenes.call(shop, "Bash", None, command="npm test"), BODY)
    pictures = [g2.lens()]
    for scene, actions in ((scenes.command, ["down"]), (scenes.edit, []), (scenes.PROMPTS["question"], ["down"])):
        hook = g2.after(lambda scene=scene: scene(shop), BODY)
        g2.do(*actions)
        pictures.append(g2.lens())
        g2.after(hook.close, FOOTER)
        g2.after(lambda: None, BODY)

    tiles = [ImageOps.expand(ImageOps.colorize(it, "black", "#3f3"), MARGIN) for it in pictures]
    width, height = (side + GAP for side in tiles[0].size)
    sheet = Image.new("RGBA", (2 * width - GAP, 2 * height - GAP))
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % 2 * width, index // 2 * height))
    sheet.save(Path(os.environ["PICTURES"]) / "even-g2.webp", lossless=True)
