// What someone who hunts a fault must not miss: a passing failure, a lone NaN, a leak, an old message.

import assert from "node:assert/strict";
import { eventually, shows, suite, texts } from "./rig.mjs";
import { Run } from "./run.mjs";

const CHECK = "check.computeShader/shader.wgsl";

const run = new Run();
run.write("check.computeShader/bindings.yaml", "bindings: []\n");
run.write(
  CHECK,
  `@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) {
  zero_print("{}", id.x);
  zero_assert(id.x != 7u);
}
`,
);
run.write("racy.computeShader/bindings.yaml", "bindings: []\n");
run.write(
  "racy.computeShader/shader.wgsl",
  `var<workgroup> flag: u32;
@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32) {
  if lane == 0u { flag = 1u; }
  if lane == 3u { _ = flag + 1u; }
}
`,
);
run.write(
  "spots.computeShader/bindings.yaml",
  `bindings: [{ name: image, kind: storage2d, format: rgba32f }]
params: [{ name: nan }, { name: far }, { name: near }]
`,
);
run.write(
  "spots.computeShader/shader.wgsl",
  `@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var texel = vec4f(f32(id.x) / 1024.0, f32(id.y) / 1024.0, 0.0, 1.0);
  if id.y == 301u { texel.r = params.nan; }
  if all(id.xy == vec2u(901u, 801u)) { texel.a = params.nan; }
  if all(id.xy == vec2u(77u, 999u)) { texel.b = 50.0; }
  textureStore(image, id.xy, texel);
}
`,
);
run.write(
  "typed.computeShader/bindings.yaml",
  `bindings: []
params:
  - { name: seed, type: uint, range: [1, 9] }
  - { name: lit, type: bool }
  - { name: cell, type: vec2i }
  - { name: towards, type: vec3, default: [0.1, 0, 0] }
  - { name: tint, type: color, default: "#808080" }
  - { name: turn, type: mat3 }
`,
);
run.write("typed.computeShader/shader.wgsl", "@compute @workgroup_size(1) fn main() {}");
run.write(
  "main.luau",
  `local typed = asset.resolve("typed", "computeShader")
  typed:setParam("seed", 4294967295)
  typed:setParam("lit", true)
  typed:setParam("cell", { -1, 2 })
  typed:setParam("tint", "#ff0000")
  typed:setParam("turn", { 1, 2, 3, 4, 5, 6, 7, 8, 0 / 0 })

  local spots = asset.resolve("spots", "computeShader")
  local image = spots:createStorageTexture2D("image", { width = 1024, height = 1024, format = "rgba32f" })
  spots:setParam("nan", 0 / 0)
  spots:setParam("far", math.huge)
  spots:setParam("near", -math.huge)
  spots:dispatchEx({ resources = { { kind = "storage2d", name = image } }, workgroups = { 128, 128 } })
  image:read():wait()
  asset.resolve("check", "computeShader"):dispatch({ workgroups = 100 })
  asset.resolve("racy", "computeShader"):dispatch({ workgroups = 2 })

  local ramp = asset.resolve("ramp", "computeShader")
  local gone = ramp:createBuffer("gone", { type = "f32", len = 64 })
  local other = ramp:createBuffer("other", { type = "f32", len = 64, usage = { "readback" } })
  gone:destroy()
  ramp:dispatch({ buffers = { gone, other }, workgroups = 1 })
  other:read():wait()
  other:destroy()

  local held = {}
  for i = 1, 150 do
    table.insert(held, ramp:createBuffer("scratch" .. i, { type = "f32", len = 256 }))
    table.insert(held, substrate.createBuffer({ name = i .. " alone", type = "u32", len = 1 }))
    task.wait()
  end
  local first = substrate.createBuffer({ name = "state", type = "u32", len = 1 })
  table.insert(held, substrate.createBuffer({ name = "state", type = "u32", len = 1 }))
  first:destroy()
  for _ = 1, 4 do task.wait() end
  print("set up")
  while #held > 0 do task.wait(1) end`,
);
const check = suite(run, "--checked");

const rows = (section) => `[data-key="${section}"] tbody tr:not(.note)`;

/** How many magenta pixels each row of the picture has, if any. */
function magentaRows(page) {
  return page.$eval("#pixels", (canvas) => {
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, width, height);
    const counts = {};
    for (let i = 0; i < width * height; i++) {
      const row = Math.floor(i / width);
      if (data[i * 4] === 255 && data[i * 4 + 1] === 0 && data[i * 4 + 2] === 255) {
        counts[row] = (counts[row] ?? 0) + 1;
      }
    }
    return counts;
  });
}

check("a failure stays after its record has retired", { shader: "ramp" }, async (page) => {
  await shows(page, '[data-key="Targets"] p', /retired/);
  await shows(page, rows("Last failures"), /^gone#1other#1\d+1$/);
  await shows(page, '[data-key="Last failures"] pre', /::gone#1.*destroyed/);
  await page.click('[data-key="Last failures"] a:text-is("gone#1")');
  await shows(page, "#diagnosis .tag", "nameUnused");
});

check("a race links both of its lines", { shader: "racy" }, async (page) => {
  await shows(page, `${rows("Messages")} .tag`, "race");
  await shows(page, `${rows("Messages")} a`, ["shader.wgsl:5", "shader.wgsl:4"]);
  await shows(page, `${rows("Messages")} .wrapped`, /^reads `flag`.* \(\d times\)$/);
  await page.click(`${rows("Messages")} a:text-is("shader.wgsl:4")`);
  assert.match(page.url(), /line=4/);
});

check("a param that is no finite number shows as it is", { shader: "spots" }, async (page) => {
  await shows(page, '[data-key="Params"] .changed', ["NaN", "+Inf", "-Inf"]);
});

check(
  "each type of param shows its lanes, a colour its swatch",
  { shader: "typed" },
  async (page) => {
    const types = ["uint 1 to 9", "bool", "vec2i", "vec3", "color", "mat3"];
    await shows(page, `${rows("Params")} td:nth-child(2)`, types);
    await shows(page, '[data-key="Params"] .changed', [
      "4294967295",
      "true",
      "(-1, 2)",
      "(1, 0, 0, 1)",
      "(1, 2, 3)\n(4, 5, 6)\n(7, 8, NaN)",
    ]);
    const painted = (swatch) => getComputedStyle(swatch).backgroundColor;
    assert.equal(await page.$eval(".changed .swatch", painted), "color(srgb-linear 1 0 0)");
  },
);

check(
  "every NaN of a large texture is counted, marked and within reach",
  { view: "memory", key: "spots::image#1" },
  async (page) => {
    const whole = ["min 0", "max 50", "1,025 NaN", "a pixel is 2×2 texels"];
    await shows(page, "#texture-summary > *", whole);
    // At this size the browser shows fewer pixels than the canvas has, so a mark takes 2×2.
    await eventually(page, async () =>
      assert.deepEqual(await magentaRows(page), { 150: 512, 151: 512, 400: 2, 401: 2 }),
    );
    await page.setViewportSize({ width: 1600, height: 1000 });
    await eventually(page, async () =>
      assert.deepEqual(await magentaRows(page), { 150: 512, 400: 1 }),
    );

    const { width, height } = await page.locator("#pixels").boundingBox();
    const position = { x: (width * 901) / 1024, y: (height * 801) / 1024 };
    await page.click("#pixels", { position });
    await shows(page, "#texture-summary .nan", "1 NaN");
    await page.goBack();
    await shows(page, "#texture-summary > *", whole);

    await page.fill("#texel-x", "901");
    await page.fill("#texel-y", "801");
    const texel = ["(901, 801)", "r 0.8798828", "g 0.78222656", "b 0", "a NaN"];
    await page.mouse.move(0, 0);
    await page.reload();
    await shows(page, "#texel > *", texel);
    await shows(page, "#texture-summary", /1 NaN.*x 885–916, y 785–816/);
    assert.deepEqual(await magentaRows(page), { 16: 1 });
    await page.press("#pixels", "Shift+ArrowLeft");
    await page.press("#pixels", "Shift+ArrowLeft");
    await shows(page, "#texel > :first-child", "(881, 801)");

    for (const span of [/x 817–944/, /x 512–1,023/, /1,025 NaN/]) {
      await page.click("#zoom-out");
      await shows(page, "#texture-summary", span);
    }
  },
);

check(
  "reclaimable resources are grouped by name, with their growth, and none goes unmentioned",
  { view: "memory", table: "reclaimable" },
  async (page) => {
    await shows(
      page,
      "#report tbody tr:first-child",
      /^scratch\*ramp150150 KiB\+[\d.]+ K?i?B a frame in frames \d+–\d+neverUsed/,
    );
    assert.equal((await texts(page, "#report tbody tr")).length, 100);
    await shows(page, "#report tbody a", /^scratch\*\n1 alone\n2 alone\n/);
    await shows(page, "#report .empty", "And 52 more, of 208 B in all.");

    await page.click('#report a:text-is("scratch*")');
    await page.click("#inventory-head .name a");
    await shows(page, "#inventory-rows .name", /^scratch1#1\nscratch2#1\n/);
  },
);

check("a key is found however the page spells it", { view: "memory" }, async (page) => {
  const key = await run.keyOf("image");
  for (const spelling of ["spots::image#1", ` ${key}`, "image#1"]) {
    await page.fill("#key", spelling);
    await page.press("#key", "Enter");
    await eventually(page, async () => assert.equal(await page.inputValue("#key"), key));
    await shows(page, "#diagnosis .title > *", ["image#1", "resident", "spots"]);
  }
  await page.fill("#key", "state");
  await page.press("#key", "Enter");
  await page.click('#diagnosis a:text-is("state#2")');
  await shows(page, "#values td", "0");
});

check(
  "messages say how many were not kept, and are old after an edit",
  { shader: "check" },
  async (page) => {
    const failure = `${rows("Messages")}:first-child`;
    await shows(page, '[data-key="Messages"] p', "And 68 more, not kept.");
    await shows(page, `${failure} a`, "shader.wgsl:4");
    await shows(page, "#shader-tables .tag.warn", []);

    run.write(CHECK, `// One line further down.\n${run.read(CHECK)}`);
    await shows(page, `${failure} td:nth-child(2)`, "shader.wgsl:4 old");
    await shows(page, '[data-key="Messages"] tbody a', []);
    await shows(page, '[data-key="Targets"] pre .tag', "old");
    await shows(page, '[data-key="Last failures"] pre .tag', "old");
  },
);
