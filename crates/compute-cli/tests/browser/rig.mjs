// Headless Chromium, and a page that fails its test on any error, violation or outside request.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { after, before, test } from "node:test";

// Only `require` follows NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");

/** Only a failing test waits this long. */
const PATIENCE_MS = 30_000;

function findChromium() {
  const found = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, name)))
    .find((file) => fs.existsSync(file));
  const program = process.env.COMPUTE_CHROMIUM ?? found;
  assert(program, "there is no Chromium: use `cargo xtask test`, or pass `--skip browser`");
  return program;
}

/**
 * Starts `run` and a browser for a file's tests. Gives `check(name, place, body)`, which declares
 * a test of the page, loaded afresh at that place. One tab serves them all: a new one is slow.
 * The browser has no GPU, unless `run` has `gpuFlags`.
 */
export function suite(run, ...args) {
  let browser, page, problems;
  let loads = 0;
  before(async () => {
    const started = run.start(...args);
    const launched = chromium.launch({
      executablePath: findChromium(),
      args: [
        ...(run.gpuFlags ?? ["--disable-gpu", "--disable-software-rasterizer"]),
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    });
    await Promise.allSettled([started, launched]);
    browser = await launched;
    await started;

    page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => problems.push(error.stack));
    // The content security policy reports its violations here too.
    page.on("console", (message) => problems.push(`${message.text()} (${message.location().url})`));
    page.on("request", (request) => {
      if (!request.url().startsWith(run.url)) problems.push(`a request for ${request.url()}`);
    });
  });
  after(() => Promise.all([run.stop(), browser?.close()]));

  return (name, place, body) =>
    test(name, async () => {
      problems = [];
      const tolerated = [];
      await page.setViewportSize({ width: 1280, height: 720 });
      try {
        await page.goto(`${run.url}?${loads++}#${new URLSearchParams(place)}`);
        await body(page, (pattern) => tolerated.push(pattern));
      } finally {
        assert.deepEqual(
          problems.filter((problem) => !tolerated.some((pattern) => pattern.test(problem))),
          [],
        );
      }
    });
}

/** Runs `assertions` after each frame that the page draws, until they hold. */
export async function eventually(page, assertions) {
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  for (;;) {
    try {
      return await assertions();
    } catch (error) {
      if (deadline.aborted) throw error;
    }
    await page.evaluate(() => new Promise(requestAnimationFrame));
  }
}

/** The text of each visible element that matches. */
export function texts(page, selector) {
  return page.$$eval(selector, (all) =>
    all.filter((one) => one.checkVisibility()).map((one) => one.textContent),
  );
}

/** Waits until the matching elements have these texts, or their joined text fits a pattern. */
export function shows(page, selector, wanted) {
  return eventually(page, async () => {
    const found = await texts(page, selector);
    if (wanted instanceof RegExp) assert.match(found.join("\n"), wanted);
    else assert.deepEqual(found, [wanted].flat());
  });
}

/** Waits until the matching rows have these cells. */
export function showsRows(page, selector, wanted) {
  const cells = (rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent));
  return eventually(page, async () => assert.deepEqual(await page.$$eval(selector, cells), wanted));
}

/** Waits until the first match of `selector` lies within the box of `container`, from top to bottom. */
export function inView(page, selector, container) {
  return eventually(page, async () => {
    const [inner, outer] = await page.evaluate(
      (both) => both.map((one) => document.querySelector(one).getBoundingClientRect().toJSON()),
      [selector, container],
    );
    assert(
      inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1,
      `${selector} is out of view`,
    );
  });
}

/** Waits until the page has drawn two more polls of the run. */
export async function polls(page) {
  for (let i = 0; i < 2; i++) {
    const before = await page.textContent("#frame");
    await page.waitForFunction(
      (old) => document.getElementById("frame").textContent !== old,
      before,
    );
  }
}

/** Waits until the canvas has these colours, row by row. */
export function paints(page, wanted) {
  const colours = (canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    return Array.from({ length: data.length / 4 }, (_, i) => [...data.slice(i * 4, i * 4 + 3)]);
  };
  return eventually(page, async () =>
    assert.deepEqual(await page.$eval("#pixels", colours), wanted),
  );
}
