// Runs each check of `src/main.rs` in the browser, and holds its result to the native one.

import assert from "node:assert/strict";
import fs from "node:fs";

import { WEBGPU, built, site, suite } from "./site.mjs";

/** Parses a result. How many frames a compile takes differs from run to run. */
const parse = (text) => JSON.parse(text.replaceAll(/frame \d+/g, "frame N"));

const native = parse(fs.readFileSync(built("compute-web-tests/native.json"), "utf8"));
fs.copyFileSync(built("compute-web/pack.js"), built("compute-web-tests/pack.js"));
fs.writeFileSync(built("compute-web-tests/index.html"), '<link rel="icon" href="data:,">');

/** How far a float may be from the native one. Everything else must be equal. */
const TOLERANCES = { distances: 1e-4, dish: 1e-4, picture: 1.5 / 255 };

/** What a result must show on both sides, where its check leaves that open. */
const EXPECTATIONS = {
  pack({ shaders, image }) {
    assert("reaction" in shaders && "nbody" in shaders);
    assert(new Set(image.texels).size > 50);
  },
  every_shader: (entries) => assert(entries.length > 25),
  edits: (states) => assert.match(states[2], /^answer\.wgsl:2:16: error: .*`nothing`/),
  rays({ backend, distances }) {
    assert.equal(backend, "software");
    assert(new Set(distances).size > 10);
  },
  simulation: ({ dish }) => assert(new Set(dish).size > 100),
  status({ error, records, diagnoses, preview, reported }) {
    assert.match(error, /`few`/);
    assert.deepEqual(records[0].slice(0, 4), ["main", false, 2, 1]);
    assert.deepEqual(
      diagnoses.map(([exists]) => exists),
      [true, false, false],
    );
    assert.deepEqual([preview.flat(), reported], [[4, 5, 6], true]);
  },
  checked_mode: (messages) =>
    assert.deepEqual(
      messages.map(([line]) => line),
      [2, 3],
    ),
  missing_features(errors) {
    assert.match(errors.f16, /this needs the `f16` extension/);
    assert.match(errors.subgroups, /this needs subgroups/);
    assert.match(errors.u64, /this needs `u64`/);
  },
  refused_frame: (result) =>
    assert.deepEqual(result, { notices: ["Device"], refused: 1, afterwards: [10, 12] }),
  lost_device({ loss, notices, state, read, afterwards }) {
    for (const text of [loss, notices[0], state, read]) assert.match(text, /the device was lost/);
    assert.deepEqual(afterwards, [6, 8]);
  },
};
for (const name in EXPECTATIONS) assert(name in native, `no check is called ${name}`);

const check = suite(site(built("compute-web-tests"), WEBGPU));

for (const [name, { ...expected }] of Object.entries(native)) {
  check(name, {}, async (page, tolerate) => {
    // The host submits the frame that the browser has refused.
    if (name === "refused_frame") tolerate(/Invalid CommandBuffer/);
    const text = await page.evaluate(async (name) => {
      const { default: init, check } = await import("./compute-web-tests.js");
      const { fetchPack } = await import("./pack.js");
      await init();
      const thrown = new Promise((_, reject) => addEventListener("error", (e) => reject(e.error)));
      return Promise.race([check(name, await fetchPack("pack")), thrown]);
    }, name);
    EXPECTATIONS[name]?.(parse(text));

    const found = { ...parse(text) };
    for (const key of Object.keys(TOLERANCES).filter((key) => key in expected)) {
      const isNear = (value, i) => Math.abs(value - expected[key][i]) <= TOLERANCES[key];
      found[key] = found[key].map((value, i) => (isNear(value, i) ? expected[key][i] : value));
    }
    assert.deepEqual(found, expected);
  });
}
