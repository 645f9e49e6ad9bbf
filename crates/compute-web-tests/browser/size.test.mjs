import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import zlib from "node:zlib";

import { built } from "./site.mjs";

test("the example's wasm is under 2 MB when compressed", (context) => {
  const wasm = fs.readFileSync(built("compute-web/compute-web_bg.wasm"));
  const [gzip, brotli] = [zlib.gzipSync(wasm, { level: 9 }), zlib.brotliCompressSync(wasm)];
  context.diagnostic(`${wasm.length} bytes, ${gzip.length} by gzip, ${brotli.length} by Brotli`);
  assert(gzip.length < 2_000_000);
});
