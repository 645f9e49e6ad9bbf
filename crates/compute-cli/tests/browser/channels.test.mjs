// A texture that has neither one channel nor four.

import assert from "node:assert/strict";
import { paints, shows, suite } from "./rig.mjs";
import { Run } from "./run.mjs";

const run = new Run();
run.write(
  "main.luau",
  `local paint = asset.resolve("paint", "computeShader")
  local flow = paint:createStorageTexture2D("flow", { width = 2, height = 1, format = "rg32f" })
  flow:write({ { 1, 0.2 }, { 0.4, 0.6 } })
  flow:read():wait()
  print("set up")
  while flow:alive() do task.wait(1) end`,
);
const check = suite(run);

check(
  "two channels show as red and green",
  { view: "memory", key: "paint::flow#1" },
  async (page) => {
    await paints(page, [
      [255, 51, 0],
      [102, 153, 0],
    ]);
    await page.hover("#pixels", { position: { x: 2, y: 2 } });
    await shows(page, "#texel > *", ["(0, 0)", "r 1", "g 0.2"]);
    const offered = (options) => options.map((option) => option.value);
    assert.deepEqual(await page.$$eval("#channel option:not([hidden])", offered), ["", "r", "g"]);
    await page.selectOption("#channel", "g");
    await paints(page, [
      [0, 0, 0],
      [255, 255, 255],
    ]);
  },
);
