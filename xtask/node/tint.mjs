// node tint.mjs FILE_OR_FOLDER...
//
// Compiles WGSL with Tint, in Dawn's null backend: no GPU, and WebGPU's default limits.
// Tint must accept each file, except that it must refuse a `*.refused.wgsl` for its uniformity or
// its aliases.

import { readFileSync, readdirSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";

// Only `require` follows NODE_PATH to the packages in .tools.
const dawn = await import(pathToFileURL(createRequire(import.meta.url).resolve("webgpu")));

// Dawn crashes if its instance is collected while a device is in use.
globalThis.instance = dawn.create(["backend=null"]);
const adapter = await globalThis.instance.requestAdapter();
// A fixture holds a vertex stage that needs the first, which no compute stage can use. The second
// is for the seeded shaders: it counts only in a text that enables it, and no portable text does.
const device = await adapter.requestDevice({ requiredFeatures: ["clip-distances", "subgroups"] });

const UNPORTABLE = /error: .*(uniform control flow|to be uniform|aliased pointer argument)/;

/** Why a browser would refuse this file, or nothing. */
async function refusal(file) {
  const code = readFileSync(file, "utf8");
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ label: file, code });
  // Overrides and limits are checked only when a pipeline is made.
  const entryPoints = code.replace(/\/\/.*/g, "").matchAll(/@compute\b.*?\bfn\s+([^\s(]+)/gs);
  for (const [, entryPoint] of entryPoints) {
    device.createComputePipeline({ layout: "auto", compute: { module, entryPoint } });
  }
  return (await device.popErrorScope())?.message;
}

for (const path of process.argv.slice(2)) {
  const isFolder = statSync(path).isDirectory();
  const files = isFolder ? readdirSync(path).map((name) => join(path, name)) : [path];
  let accepted = 0;
  let refused = 0;
  for (const file of files) {
    const reason = await refusal(file);
    const mustRefuse = file.endsWith(".refused.wgsl");
    if (!mustRefuse && reason === undefined) {
      accepted += 1;
    } else if (mustRefuse && UNPORTABLE.test(reason ?? "")) {
      refused += 1;
    } else {
      console.error(`${file}: ${reason ?? "Tint accepts it"}`);
      process.exitCode = 1;
    }
  }
  const rest = refused > 0 ? `, and refuses ${refused} as compute does` : "";
  console.log(`${basename(path)}: Tint accepts ${accepted} of ${files.length}${rest}`);
}

// A live instance keeps the event loop turning.
process.stderr.write("", () => process.stdout.write("", () => process.exit()));
