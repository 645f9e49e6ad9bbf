// The Shaders view, against the values that fixtures/inspector sets.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { eventually, inView, polls, shows, showsRows, suite, texts } from "./rig.mjs";
import { Run } from "./run.mjs";

const run = new Run();
const check = suite(run);

const RAMP = "ramp.computeShader/shader.wgsl";
const rows = (section) => `[data-key="${section}"] tbody tr:not(.note)`;
const lines = (text) => text.trimEnd().split("\n");

check(
  "it opens on the failing shader, with its counts, targets, bindings and params",
  {},
  async (page) => {
    await shows(page, "#shader h2", "ramp");
    await shows(page, "#shader-head .tag", "ready");
    await shows(page, '#shader-head [data-key="Dispatches"] dd', "5");
    await shows(page, '#shader-head [data-key="Failures"] dd', "2");
    await showsRows(page, rows("Targets"), [
      ["spare, unused#1values#2", "failed", "2", "2"],
      ["values#2spare, unused#1", "ran", "3", "0"],
    ]);
    await shows(page, '[data-key="Targets"] .error', /workgroup/);
    await showsRows(page, rows("Bindings"), [
      ["0", "values", "buffer array<f32>", "read_write", "written"],
      ["1", "spare", "buffer array<f32>", "read", "unused"],
    ]);
    await showsRows(page, rows("Params"), [
      ["scale", "float", "0.1", "0.5", "used"],
      ["bias", "int", "-3", "-3", "unused"],
    ]);

    const { timings } = await (await fetch(`${run.url}api/shader?identity=ramp`)).json();
    const bars = await page.$$eval("#timing .bars", (all) =>
      all.flatMap((one) => one.getAttribute("d").match(/M/g)),
    );
    assert.equal(bars.length, timings.length);
    await shows(
      page,
      "#timing p",
      timings.length ? new RegExp(`^frame ${timings.at(-1).frame}.*s1 dispatch$`) : /No frame/,
    );

    await page.click('[data-key="Targets"] a:text-is("spare, unused#1")');
    await shows(page, "#diagnosis .title > *", ["spare, unused#1", "resident", "ramp"]);
    await page.goBack();
    await shows(page, "#shader h2", "ramp");
  },
);

check(
  "the list filters and steps by keyboard, and a reload keeps the place",
  { shader: "keep" },
  async (page) => {
    await shows(page, "#shader h2", "keep");
    await page.keyboard.press("/");
    await page.keyboard.type("READY a");
    await shows(page, "#shader-list .name", /paint\nramp/);
    await page.keyboard.type("mp");
    await shows(page, "#shader-list .name", "ramp");
    await page.keyboard.press("Enter");
    await shows(page, "#shader h2", "ramp");
    await page.reload();
    await shows(page, "#shader-list .name", "ramp");
    await shows(page, "#shader h2", "ramp");

    await page.fill("#shader-filter", "");
    await page.focus("#shader-list [aria-current]");
    await page.keyboard.press("ArrowUp");
    await shows(page, "#shader h2", "paint");
    await shows(page, "#shader-list :focus .name", "paint");
  },
);

check("each file has a tab, with its text in colour", { shader: "ramp" }, async (page) => {
  await shows(page, "#code .line", lines(run.read(RAMP)));
  await shows(page, "#code .comment", [
    "/* One value for each index. /* Nested, */",
    "   and still a comment: fn. */",
  ]);
  await shows(page, "#code .keyword", "fn");
  await page.click("#source-tabs a:has-text('bindings.yaml')");
  await shows(page, "#code .line", lines(run.read("ramp.computeShader/bindings.yaml")));
  await page.click("#source-tabs a:has-text('steps.wgsl')");
  await shows(page, "#code .line", lines(run.read("include/steps.wgsl")));
  await page.click("#source-tabs a:has-text('generated')");
  await shows(page, "#code .line", /@binding\(0\) var<storage, read_write> values/);
  await shows(page, "#open", []);
});

check("a variant shows its own generated text", { shader: "keep" }, async (page) => {
  await page.click("#source-tabs a:has-text('generated')");
  await shows(page, "#code .line", /const AGE\b.*= 1/);
  await page.click('[data-key="Variants"] a:has-text("7")');
  await shows(page, "#code .line", /const AGE\b.*= 7/);
});

check(
  "polling leaves typing, focus, selection and scroll alone",
  { shader: "ramp" },
  async (page) => {
    await page.setViewportSize({ width: 900, height: 500 });
    await shows(page, '[data-key="Targets"] .error', /workgroup/);
    await page.type("#shader-filter", "ra");
    await polls(page);
    await page.keyboard.type("mp");
    assert.equal(await page.inputValue("#shader-filter"), "ramp");

    await page.focus('[data-key="Targets"] a');
    await page.evaluate(() => {
      getSelection().selectAllChildren(document.querySelector('[data-key="Targets"] .error'));
      document.getElementById("shader-facts").scrollTop = 40;
    });
    await polls(page);
    assert.deepEqual(await texts(page, ":focus"), ["spare, unused#1"]);
    assert.match(await page.evaluate(() => String(getSelection())), /workgroup/);
    assert.equal(await page.$eval("#shader-facts", (facts) => facts.scrollTop), 40);
  },
);

check(
  "an edit that breaks a shader marks its line and links to it",
  { shader: "ramp" },
  async (page) => {
    const good = run.read(RAMP);
    await shows(page, "#code .line", lines(good));
    const broken = "fn broken() { /* 🙂 */ let a = missing; }";
    run.write(RAMP, `${good}${"\n".repeat(200)}${broken}\n${"\n".repeat(50)}`);

    await shows(page, "#shader-head .tag", /^failed/);
    await shows(page, "#shader-list a.failed .name", "ramp");
    await shows(page, "#reason", /shader\.wgsl:209:31.*missing/s);
    await shows(page, "#code .marked", broken);
    await shows(page, "#code mark", "missing");
    await shows(page, "#code .message", /missing/);
    assert.equal(await page.getAttribute("#code .marked .gutter", "data-line"), "209");
    await inView(page, "#code .marked", "#code");

    const file = pathToFileURL(`${run.folder}/${RAMP}`).pathname;
    assert.match(file, /inspector%20%231%20/);
    assert.equal(await page.getAttribute("#open", "href"), `vscode://file${file}:209:31`);
    await page.selectOption("#editor", "zed");
    await page.reload();
    await page.click('#code [data-line="207"]');
    await eventually(page, async () =>
      assert.equal(await page.getAttribute("#open", "href"), `zed://file${file}:207:1`),
    );

    run.write(RAMP, good);
    await shows(page, "#shader-head .tag", "ready");
    await shows(page, "#code .line", lines(good));
    await shows(page, "#code .marked, #reason", []);
  },
);

check("a new error opens its file, whichever tab was chosen", { shader: "ramp" }, async (page) => {
  await shows(page, "#code .line", lines(run.read(RAMP)));
  for (const [file, from, to, marked] of [
    ["include/steps.wgsl", "f32(index)", "f32(indx)", "    return f32(indx);"],
    ["ramp.computeShader/bindings.yaml", "access", "acess", "  - { name: spare, acess: read }"],
  ]) {
    await page.click("#source-tabs a:has-text('shader.wgsl')");
    await shows(page, "#code .line", lines(run.read(RAMP)));
    const good = run.read(file);
    run.write(file, good.replace(from, to));
    await shows(page, "#code .marked", marked);
    // The same error does not take the view a second time.
    await page.click("#source-tabs a:has-text('shader.wgsl')");
    await polls(page);
    await shows(page, "#source-name", RAMP);
    run.write(file, good);
    await shows(page, "#shader-head .tag", "ready");
  }
});

check(
  "it says when the run has ended, and picks up the next",
  { shader: "paint" },
  async (page, tolerate) => {
    tolerate(/net::ERR_/);
    const file = "paint.computeShader/shader.wgsl";
    await shows(page, "#code .line", lines(run.read(file)));
    await run.stop();
    await shows(page, "#notice", /The run has ended/);
    await shows(page, "#status", "ended");
    await shows(page, "#code .line", lines(run.read(file)));

    run.write(file, run.read(file).replace("params.level", "params.level * 2.0"));
    await run.start();
    await shows(page, "#status", "live");
    await shows(page, "#notice", "");
    await shows(page, "#code .line", lines(run.read(file)));
  },
);

// Last, because the tab keeps its stand-in clock.
check("a hidden page asks for nothing", { shader: "ramp" }, async (page) => {
  await page.clock.install();
  await page.reload();
  await shows(page, "#shader h2", "ramp");
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await setHidden(true);
  await page.evaluate(() => {
    const original = fetch;
    window.asked = 0;
    window.fetch = (url, options) => {
      window.asked += url.endsWith("overview");
      return original(url, options);
    };
  });
  await page.clock.runFor(5000);
  assert.equal(await page.evaluate(() => window.asked), 0);
  await setHidden(false);
  await page.waitForFunction(() => window.asked > 0);
});
