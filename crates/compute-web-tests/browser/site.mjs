// A folder that `cargo xtask web` has built, served for the inspector's rig.

import path from "node:path";

import { serve } from "../../compute-web/serve.mjs";

export * from "../../compute-cli/tests/browser/rig.mjs";

/** These give WebGPU, and a canvas to draw to, on the SwiftShader that comes with Chromium. */
export const WEBGPU = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

export function built(...parts) {
  return path.join(process.env.COMPUTE_PAGES, ...parts);
}

export function site(folder, gpuFlags) {
  return {
    gpuFlags,
    async start() {
      Object.assign(this, await serve(folder));
    },
    stop() {
      this.server?.close();
      this.server?.closeAllConnections();
    },
  };
}
