// `node serve.mjs FOLDER` serves a folder's files to this machine alone. Any static server will do.

import fs from "node:fs/promises";
import http from "node:http";
import path from "node:path";
import { fileURLToPath } from "node:url";

const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

/** Starts a server on a free port. Gives the server and its address. */
export async function serve(folder) {
  const root = path.resolve(folder) + path.sep;
  const server = http.createServer(async (request, response) => {
    try {
      const wanted = decodeURIComponent(request.url.split("?")[0]).replace(/\/$/, "/index.html");
      const file = path.join(root, wanted);
      if (!file.startsWith(root)) throw new Error("outside the folder");
      const bytes = await fs.readFile(file);
      const type = TYPES[path.extname(file)] ?? "application/octet-stream";
      response.writeHead(200, { "content-type": type }).end(bytes);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  return { server, url: `http://127.0.0.1:${server.address().port}/` };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { url } = await serve(process.argv[2]);
  console.log(`Serving ${process.argv[2]} at ${url}\nCtrl-C stops it.`);
}
