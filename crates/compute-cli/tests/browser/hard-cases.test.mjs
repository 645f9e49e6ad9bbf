// Markup in users' text, ten thousand resources, and sources of megabytes.

import assert from "node:assert/strict";
import { eventually, inView, shows, showsRows, suite } from "./rig.mjs";
import { Run } from "./run.mjs";

const MARKUP = `<img src=x onerror=alert(1)>"'&amp;`;
const COMMENT = `// </div><script>alert(2)</script>${MARKUP}`;
const MAIN = "@compute @workgroup_size(1) fn main() {}\n";

const run = new Run();
function shader(name, source) {
  run.write(`${name}.computeShader/bindings.yaml`, "bindings: []\n");
  run.write(`${name}.computeShader/shader.wgsl`, source);
  run.write(`${name}.computeShader/README.md`, MARKUP);
}
shader(MARKUP, `${COMMENT}\n#include "<img src=x onerror=alert(3)>"\n${MAIN}`);
shader(
  "talk",
  `@compute @workgroup_size(1)\nfn main() {\n  zero_print("<img src=x> {}", 7);\n  zero_assert(false);\n}\n`,
);
shader("tall", `${"\n".repeat(3_000_000)}fn f() { let a = missing; }\n${MAIN}`);
shader("wide", `/* ${"x ".repeat(1_500_000)}*/ fn f() { let a = missing; }\n${MAIN}`);
run.write(
  "main.luau",
  `local markup = [[${MARKUP}]]
  for _, name in { markup, "tall", "wide" } do
    local shader = asset.resolve(name, "computeShader")
    pcall(shader.compile, shader)
    while compute.programState(shader) == "pending" do task.wait() end
  end
  asset.resolve("talk", "computeShader"):dispatch({ workgroups = 1 })
  local named = substrate.createBuffer({ name = markup, type = "u32", len = 1 })
  asset.resolve("paint", "computeShader"):dispatch({ buffers = { named }, workgroups = 1 })
  ${run.read("main.luau")}`,
);
const check = suite(run, "--checked", "--", "10000");

const NAMES = "#inventory-rows .name";

async function holdsNoMarkup(page) {
  assert.equal(await page.locator("body img, body script").count(), 0);
}

async function staysSmall(page) {
  const elements = await page.locator("*").count();
  assert(elements < 1500, `${elements} elements`);
}

check("names, sources and errors stay text", { shader: MARKUP }, async (page) => {
  await shows(page, "#shader h2", MARKUP);
  await shows(page, "#shader-list [aria-current] .name", MARKUP);
  await shows(page, ".readme", MARKUP);
  await shows(page, "#code .line:first-child", COMMENT);
  await shows(page, "#reason", /<img src=x onerror=alert\(3\)>/);
  await shows(page, "#code .message", /<img\s+src=x/);
  await holdsNoMarkup(page);

  await page.click('#shader-list .name:text-is("paint")');
  await shows(page, "#shader h2", "paint");
  await page.click('[data-key="Targets"] a:has-text("<img")');
  await shows(page, "#diagnosis h2", MARKUP);
  await shows(page, "#values td", "0");
  await page.fill("#resource-filter", MARKUP);
  await shows(page, NAMES, MARKUP);
  await holdsNoMarkup(page);
});

check(
  "nonsense in the address is passed over",
  { shader: "<b>", view: "x", sort: "constructor", table: "__proto__", key: "::" },
  async (page) => {
    await shows(page, "#no-shader", "This run has no shader called <b>.");
    await page.keyboard.press("m");
    await shows(page, "#inventory-rows .row:first-child .name", "volume#1");
    await shows(page, "#diagnosis .tag", "unowned");
  },
);

check(
  "ten thousand resources are a few rows in the document",
  { view: "memory", sort: "name" },
  async (page) => {
    await page.click('#owners a:has-text("no owner")');
    await shows(page, "#inventory-summary > span", /^10,001 resources/);
    await page.fill("#resource-filter", "crowd");
    await shows(page, "#inventory-summary > span", /^10,000 resources/);
    await shows(page, NAMES, /^crowd 00001\ncrowd 00002\n/);
    await staysSmall(page);

    await page.$eval("#inventory-rows", (rows) => (rows.scrollTop = rows.scrollHeight * 0.6));
    await inView(page, '[data-resource="crowd 06001"]', "#inventory-rows");
    await staysSmall(page);
    await page.press("#inventory-grid", "End");
    await shows(page, "#diagnosis h2", "crowd 10000");
    await inView(page, "#inventory-rows [aria-selected]", "#inventory-rows");

    await page.fill("#resource-filter", "crowd 0999");
    await shows(
      page,
      NAMES,
      Array.from({ length: 10 }, (_, i) => `crowd 0999${i}`),
    );
  },
);

check(
  "a reload and Back return to the same row, and Follow stays on",
  { view: "memory", sort: "name", filter: "crowd", key: "crowd 00001" },
  async (page) => {
    const isAtTop = (name) =>
      eventually(page, async () => {
        const top = await page.$eval("#inventory-rows", (rows) => {
          const { x, y } = rows.getBoundingClientRect();
          return document.elementFromPoint(x + 30, y + 12).textContent;
        });
        assert.equal(top, name);
      });
    await isAtTop("crowd 00001");
    await page.check("#follow");
    await page.$eval("#inventory-rows", (rows) => (rows.scrollTop = 2499 * 24));
    await page.waitForURL(/row=2499/);
    await page.reload();
    await isAtTop("crowd 02500");
    assert(await page.isChecked("#follow"));

    await page.click("#inventory-head .name a");
    await isAtTop("crowd 10000");
    await page.goBack();
    await isAtTop("crowd 02500");
    await page.keyboard.press("s");
    await shows(page, "#views [aria-current]", /^Shaders/);
    await page.keyboard.press("m");
    await isAtTop("crowd 02500");
    await page.fill("#resource-filter", "crowd 0");
    await isAtTop("crowd 00001");
  },
);

check("sources of megabytes open at their error", { shader: "tall" }, async (page) => {
  await shows(page, "#code mark", "missing");
  assert.equal(await page.getAttribute("#code .marked .gutter", "data-line"), "3000001");
  await inView(page, "#code .marked", "#code");
  await staysSmall(page);
  await page.$eval("#code", (code) => (code.scrollTop = 0));
  await inView(page, '#code [data-line="1"]', "#code");
  await page.$eval("#code", (code) => (code.scrollTop = code.scrollHeight / 2));
  await page.waitForURL(/top=1[45]\d{5}/);
  const top = Number(/top=(\d+)/.exec(page.url())[1]);
  await page.reload();
  await inView(page, `#code [data-line="${top + 5}"]`, "#code");

  await page.click('#shader-list .name:text-is("wide")');
  await shows(page, "#code .marked", /^[\d,]+ more characters.*let a = missing; }$/);
  await shows(page, "#code mark", "missing");
  await eventually(page, async () => assert((await page.textContent("#shader")).length < 20_000));
});

check(
  "checked mode's messages stay text, and lead to their line",
  { shader: "talk" },
  async (page) => {
    await shows(page, "#run .tag", "checked");
    await showsRows(page, '[data-key="Messages"] tbody tr:has(.absent)', [
      ["print", "shader.wgsl:3", "0, 0, 0", "<img src=x> 7"],
    ]);
    await holdsNoMarkup(page);
    await page.click('[data-key="Messages"] tr:has(.failed) a');
    await shows(page, "#code .chosen", "  zero_assert(false);");
  },
);
