// The example page, as a visitor uses it. Screenshots are left beside the built pages.

import assert from "node:assert/strict";
import { describe } from "node:test";

import { WEBGPU, built, eventually, inView, shows, site, suite, texts } from "./site.mjs";

const RUNNING = "Running";
const STALE = "The last good version is running";
const PAINTED = "vec4(color * light, 1.0)";

/** The colours of a grid of the canvas's pixels, as the next frame draws them. */
function colours(page) {
  return page.$eval("#dish", async (canvas) => {
    await new Promise(requestAnimationFrame);
    const copy = new OffscreenCanvas(32, 32).getContext("2d");
    copy.drawImage(canvas, 0, 0, 32, 32);
    const { data } = copy.getImageData(0, 0, 32, 32);
    return Array.from({ length: 32 * 32 }, (_, i) => data.slice(i * 4, i * 4 + 3).join());
  });
}

/** Waits until the canvas has shown three different pictures. */
async function moves(page) {
  const seen = new Set();
  await eventually(page, async () => {
    const picture = await colours(page);
    assert(new Set(picture).size > 20, "the picture is flat");
    assert.equal(seen.add(picture.join(" ")).size, 3);
  });
}

/** Replaces some of the shader's text, and gives the line of the change. */
async function edit(page, from, to) {
  const text = await page.inputValue("#source");
  assert(text.includes(from), from);
  await page.fill("#source", text.replace(from, to));
  return text.slice(0, text.indexOf(from)).split("\n").length;
}

function marks(page, wanted) {
  const marked = (lines) => lines.flatMap((line, i) => (line.matches(".mistake") ? [i + 1] : []));
  return eventually(page, async () =>
    assert.deepEqual(await page.$$eval("#lines li", marked), wanted),
  );
}

const shoot = (page, name) => page.screenshot({ path: built(`${name}.png`) });

describe("with WebGPU", () => {
  const check = suite(site(built("compute-web"), WEBGPU));

  check("the simulation runs, and follows an edit", {}, async (page) => {
    await shows(page, "#state", RUNNING);
    await moves(page);
    await shoot(page, "running");
    await edit(page, PAINTED, "vec4(0.0, 1.0, 0.0, 1.0)");
    await eventually(page, async () =>
      assert.deepEqual(new Set(await colours(page)), new Set(["0,255,0"])),
    );
    await page.click("#revert");
    await moves(page);
  });

  check("the pointer adds to the dish, and a restart clears it", {}, async (page) => {
    await shows(page, "#state", RUNNING);
    await edit(page, "% 20 == 0", "% 20 == 21");
    await shows(page, "#state", "Compiling…");
    await shows(page, "#state", RUNNING);
    await page.click("#restart");
    await eventually(page, async () => assert.equal(new Set(await colours(page)).size, 1));
    const { x, y, width, height } = await page.locator("#dish").boundingBox();
    await page.mouse.move(x + (width * 8.5) / 32, y + (height * 24.5) / 32);
    await page.mouse.down();
    await eventually(page, async () => {
      const picture = await colours(page);
      assert.notEqual(picture[24 * 32 + 8], picture[0]);
      assert.equal(picture[8 * 32 + 24], picture[0]);
    });
    await page.mouse.up();
  });

  check("a mistake shows at its line, and the last good version runs", {}, async (page) => {
    await shows(page, "#state", RUNNING);
    const line = await edit(page, "here.x * here.y", "here.x * there.y");
    await shows(page, "#errors", new RegExp(`shader.wgsl:${line}:\\d+: error: .*\`there\``));
    await shows(page, "#state", STALE);
    await marks(page, [line]);
    await page.click("#errors");
    await inView(page, ".mistake", "#scroller");
    await moves(page);
    await shoot(page, "mistake");

    await page.fill("#source", "");
    await shows(page, "#errors", /entry point|@compute/);
    await moves(page);

    await page.click("#revert");
    await shows(page, "#state", RUNNING);
    await marks(page, []);
    assert.deepEqual(await texts(page, "#errors"), []);
  });

  check("what only a browser refuses is a mistake too", {}, async (page) => {
    await shows(page, "#state", RUNNING);
    const line = await edit(page, "next = vec2(0.2, 0.5);", "workgroupBarrier();");
    await shows(page, "#errors", new RegExp(`shader.wgsl:${line}:\\d+: error: .*uniform`));
    await marks(page, [line]);
    await moves(page);
    await page.click("#revert");
    await shows(page, "#state", RUNNING);

    // naga accepts these bounds. The second refusal must not fall back on the first.
    await edit(page, "h);", "clamp(h, 2.0, 1.0));");
    await shows(page, "#errors", /the device refused the program: .*clamp.*2/);
    await moves(page);
    await edit(page, "clamp(h, 2.0", "clamp(h, 3.0");
    await shows(page, "#errors", /the device refused the program: .*clamp.*3/);
    await shows(page, "#state", STALE);
    await moves(page);
  });

  check("a feature that the device lacks is named", {}, async (page) => {
    await shows(page, "#state", RUNNING);
    await edit(page, "// Two chemicals", "enable f16; //");
    await shows(page, "#errors", /shader.wgsl:1:\d+: error: .*f16/);
  });

  check("shader text and errors stay text", {}, async (page) => {
    await shows(page, "#state", RUNNING);
    const markup = `<img src=x onerror="document.title='markup'"></textarea><b>`;
    await edit(page, "const FEED", `${markup} // ${markup}\nconst FEED`);
    await shows(page, "#errors", /<img src=x onerror=/);
    assert((await texts(page, "#lines li")).includes(`${markup} // ${markup}`));
    assert.equal(await page.locator("img, b").count(), 0);
  });

  check("a lost device is reported", {}, async (page) => {
    await shows(page, "#state", RUNNING);
    await page.$eval("#dish", (it) => it.getContext("webgpu").getConfiguration().device.destroy());
    await shows(page, "#halt-detail", /^the device was lost: .+/);
    await shoot(page, "lost");
  });

  check("a file that the server lacks is named", {}, async (page, tolerate) => {
    tolerate(/404/);
    await shows(page, "#state", RUNNING);
    await page.route("**/bindings.yaml", (route) => route.fulfill({ status: 404 }), { times: 1 });
    await page.reload();
    await shows(page, "#halt-detail", /bindings\.yaml: the server answered 404/);
  });
});

describe("without WebGPU", () => {
  const check = suite(site(built("compute-web")));

  check("the page says what is missing", {}, async (page, tolerate) => {
    tolerate(/No available adapters|WebGPU is experimental|Failed to create WebGPU/);
    await shows(page, "#halt-title", "WebGPU has no adapter here");
    await page.addInitScript(() => delete Navigator.prototype.gpu);
    await page.reload();
    await shows(page, "#halt-title", "This browser has no WebGPU");
    await shoot(page, "no-webgpu");
  });
});
