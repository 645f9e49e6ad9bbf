// The Memory view, against the values that fixtures/inspector sets.

import assert from "node:assert/strict";
import { eventually, paints, shows, showsRows, suite } from "./rig.mjs";
import { Run } from "./run.mjs";

const run = new Run();
const check = suite(run);

const MEMORY = { view: "memory" };
const NAMES = "#inventory-rows .name";

const choose = (page, name) => page.click(`${NAMES}:text-is("${name}")`);

async function pointAt(page, across, down) {
  const { width, height } = await page.locator("#pixels").boundingBox();
  await page.hover("#pixels", { position: { x: width * across, y: height * down } });
}

check("the totals and the picture of owners agree with the inventory", MEMORY, async (page) => {
  const { totals, resources } = await run.inventory();
  const size = `${(totals.bytes / 1024).toFixed(2)} KiB`;
  await shows(page, '#memory-figures [data-key="Resources"] dd', String(totals.count));
  await shows(page, '#memory-figures [data-key="Nominal"] dd', size);
  await shows(page, "#inventory-summary", `${totals.count} resources · ${size}`);

  const [guid] = (await run.keyOf("values")).split("::");
  const owned = resources.filter(({ owner }) => owner.shader === guid);
  const share = owned.reduce((sum, { bytes }) => sum + bytes, 0) / totals.bytes;
  const tile = await page.locator('#owners a:has-text("ramp")').boundingBox();
  const map = await page.locator("#owners").boundingBox();
  assert(Math.abs((tile.width * tile.height) / (map.width * map.height) - share) < 0.005);

  await page.click('#owners a:has-text("ramp")');
  await shows(page, NAMES, ["values#2", "spare, unused#1", "__params"]);
  await page.click("#inventory-summary .chip");
  await shows(page, "#inventory-summary", `${totals.count} resources · ${size}`);
});

check("the report says what could be given back", MEMORY, async (page) => {
  const { totals } = await run.inventory();
  const size = `${(totals.bytes / 1024).toFixed(2)} KiB`;
  await shows(page, '#memory-figures :is([data-key="Allocated"], [data-key="Live"]) dd', [
    size,
    size,
  ]);
  await page.click('#memory-figures [data-key="Reclaimable"] a');
  await shows(page, "#report tbody tr", /^forgotten#1keep12.00 KiBneverUsed/m);

  await page.click('#memory-tabs a:text-is("By format")');
  await shows(page, "#report tbody tr", /^r32f22.38 KiB/m);
  await page.click('#memory-tabs a:text-is("By owner")');
  await page.click('#report a:text-is("ramp")');
  await shows(page, NAMES, ["values#2", "spare, unused#1", "__params"]);
});

check("the inventory sorts, filters and steps by keyboard", MEMORY, async (page) => {
  await page.fill("#resource-filter", "PAINT");
  await shows(page, NAMES, ["volume#1", "swatches#1", "pair#1", "__params"]);
  await page.click("#inventory-head .bytes a");
  await shows(page, NAMES, ["__params", "pair#1", "swatches#1", "volume#1"]);
  await page.fill("#resource-filter", "ramp");
  const byName = ["__params", "spare, unused#1", "values#2"];
  await page.click("#inventory-head .name a");
  await shows(page, NAMES, byName);
  await page.click("#inventory-head .name a");
  await page.reload();
  await shows(page, NAMES, byName.toReversed());

  await page.press("#resource-filter", "ArrowDown");
  await shows(page, "#inventory-rows [aria-selected] > :not(.createdFrame)", [
    "values#2",
    "ramp",
    "buffer",
    "",
    "1.17 KiB",
  ]);
  await page.keyboard.press("ArrowDown");
  await shows(page, "#diagnosis h2", "spare, unused#1");
});

check("a key that names nothing is diagnosed", MEMORY, async (page) => {
  const [guid] = (await run.keyOf("values")).split("::");
  for (const [key, reason] of [
    ["nobody::values#1", "ownerAbsent"],
    ["a & b=c", "unowned"],
    [`${guid}::other#1`, "nameUnused"],
    [`${guid}::values#1`, "replaced"],
  ]) {
    await page.fill("#key", key);
    await page.press("#key", "Enter");
    await shows(page, "#diagnosis .tag", reason);
    await shows(page, "#diagnosis h2", key.split("::").at(-1));
  }
  await page.click('#diagnosis a:text-is("values#2")');
  await shows(page, "#diagnosis .tag", "resident");
  assert.equal(await page.inputValue("#key"), `${guid}::values#2`);
});

check("a buffer's values come a page at a time", MEMORY, async (page, tolerate) => {
  const halves = (from, to) => Array.from({ length: to - from }, (_, i) => String((from + i) / 2));
  await choose(page, "values#2");
  await shows(page, "#values td", halves(0, 128));
  await page.click("#next-page");
  await shows(page, "#values td", halves(128, 256));
  await page.click("#next-page");
  await shows(page, "#values td", halves(256, 300));
  await shows(page, "#buffer-summary > *", ["256–299 of 300 f32", "min 128", "max 149.5"]);
  await page.fill("#offset", "297");
  await showsRows(page, "#values tbody tr", [["297", "148.5", "149", "149.5"]]);

  tolerate(/status of 4\d\d.*offset=999/);
  await page.fill("#offset", "999");
  await shows(page, "#values td", []);
  await page.fill("#offset", "299");
  await shows(page, "#values td", "149.5");

  const asOf = await page.textContent("#preview-status");
  await page.click("#refresh");
  await eventually(page, async () =>
    assert.notEqual(await page.textContent("#preview-status"), asOf),
  );
});

check(
  "a struct's fields show in their own types, with NaN and infinity marked",
  MEMORY,
  async (page) => {
    await choose(page, "stars#1");
    await showsRows(page, "#values tr", [
      ["#", "mass", "charge", "age"],
      ["0", "0.1", "-1", "4294967295"],
      ["1", "NaN", "2", "20"],
      ["2", "-Inf", "3", "30"],
    ]);
    await shows(page, "#buffer .nan", ["1 NaN", "NaN"]);
    await shows(page, "#buffer .infinite", ["1 Inf", "-Inf"]);
    await page.selectOption("#word-type", "hex");
    await showsRows(page, "#values tbody tr:last-child", [
      ["2", "0xff800000", "0x00000003", "0x0000001e"],
    ]);
  },
);

check("a texture's pixels follow the channel, the range and the exposure", MEMORY, async (page) => {
  const [nan, infinite] = [
    [255, 0, 255],
    [0, 255, 255],
  ];
  const grey = (level) => [level, level, level];
  await choose(page, "swatches#1");
  await paints(page, [[255, 0, 0], [51, 102, 255], nan, infinite]);
  await pointAt(page, 0.75, 0.25);
  await shows(page, "#texel > *", ["(1, 0)", "r 0.2", "g 0.4", "b 2", "a 0.6"]);
  await page.press("#pixels", "ArrowDown");
  await shows(page, "#texel > *", ["(1, 1)", "r 0", "g +Inf", "b 0", "a 0"]);

  await page.fill("#high", "5");
  await paints(page, [[51, 0, 0], [10, 20, 102], nan, infinite]);
  await page.fill("#exposure", "1");
  await paints(page, [[102, 0, 0], [20, 41, 204], nan, infinite]);
  await page.selectOption("#channel", "a");
  await page.click("#fit");
  await paints(page, [255, 153, 0, 0].map(grey));
  await page.check("#srgb");
  await paints(page, [255, 203, 0, 0].map(grey));
});

check("a volume shows the slice that its slider names", MEMORY, async (page) => {
  await choose(page, "volume#1");
  await shows(page, '#diagnosis [data-key="Shape"] dd', "4×3×50 r32f");
  await pointAt(page, 0.6, 0.9);
  await shows(page, "#texel > *", ["(2, 2, 0)", "r 22"]);
  await page.fill("#slice", "37");
  await shows(page, "#texel > *", ["(2, 2, 37)", "r 3722"]);
  await page.reload();
  await shows(page, "#texture-summary > *", ["min 3700", "max 3723"]);
  assert.equal(await page.inputValue("#slice"), "37");
});

check("a history pair shows either side", MEMORY, async (page) => {
  await choose(page, "pair#1");
  await shows(page, "#texture-summary > *", ["min 2", "max 2"]);
  await page.selectOption("#side", "previous");
  await shows(page, "#texture-summary > *", ["min 1", "max 1"]);
});
