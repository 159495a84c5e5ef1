// On each tap, draws the next glyphs that Even's published metrics list, each with a bar after it, and logs where.

import { getAdvW, getTextWidth } from "./pretext/dist/font_measure.js";
import { waitForEvenAppBridge } from "./even_hub_sdk/index.js";

const [COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT] = [8, 10, 72, 27];

const isVisible = (it) => /[\p{L}\p{N}\p{P}\p{S}]/u.test(it) && it.normalize() === it;
const all = Array.from({ length: Number(location.hash.slice(1)) }, (_, code) => String.fromCodePoint(code));
const listed = all.filter((it) => isVisible(it) && getAdvW(it.codePointAt(0)) > 0);
const kerned = listed.filter((it) => it < "\u2300");

function widest(glyph) {
  const neighbours = kerned.includes(glyph) ? kerned : [];
  return Math.max(getTextWidth(glyph), ...neighbours.map((next) => getTextWidth(glyph + next) - getTextWidth(next)));
}

function page(columns) {
  const textObject = columns.map((glyphs, at) => ({
    containerID: at + 1,
    containerName: `column${at}`,
    xPosition: at * CELL_WIDTH,
    yPosition: 0,
    width: CELL_WIDTH,
    height: ROWS * CELL_HEIGHT,
    isEventCapture: Number(at === 0),
    content: glyphs.map((it) => `${it}  |`).join("\n") || " ",
  }));
  return { containerTotalNum: textObject.length, textObject };
}

const bridge = await waitForEvenAppBridge();
bridge.onEvenHubEvent(async () => {
  const columns = Array.from({ length: COLUMNS }, () => listed.splice(0, ROWS));
  await bridge.rebuildPageContainer(page(columns));
  const cells = columns.flatMap((it, x) =>
    it.map((glyph, y) => [glyph, widest(glyph), x * CELL_WIDTH, y * CELL_HEIGHT]),
  );
  console.log(`cells ${JSON.stringify(cells)}`);
});
await bridge.createStartUpPageContainer(page([["?"]]));
