// A `compute run --inspect` on a private copy of fixtures/inspector.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const FIXTURE = new URL("../../../../fixtures/inspector", import.meta.url);

export class Run {
  // A name that a link to the editor has to encode.
  folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "inspector #1 ö-")));
  /** The address that the command printed. */
  url = "";
  #child;

  constructor() {
    fs.cpSync(FIXTURE, this.folder, { recursive: true });
    process.once("exit", () => {
      this.#child?.kill("SIGKILL");
      fs.rmSync(this.folder, { recursive: true, force: true });
    });
  }

  read(file) {
    return fs.readFileSync(path.join(this.folder, file), "utf8");
  }

  /** Saves as an editor does, so that the run never reads half a file. */
  write(file, text) {
    const [draft, target] = [".draft", file].map((name) => path.join(this.folder, name));
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, target);
  }

  /** Ends once the script has printed "set up". A second start takes the port of the first. */
  async start(...args) {
    const inspect = this.url ? `--inspect=${new URL(this.url).port}` : "--inspect";
    const child = spawn(
      process.env.COMPUTE_PROGRAM,
      ["run", "main.luau", "--watch", inspect, ...args],
      {
        cwd: this.folder,
      },
    );
    this.#child = child;
    let output = "";
    this.url = await new Promise((resolve, reject) => {
      const hear = (text) => {
        output += text;
        const url = /inspector: (http:\S+)\s/.exec(output)?.[1];
        if (url && output.includes("set up\n")) resolve(url);
      };
      child.stdout.on("data", hear);
      child.stderr.on("data", hear);
      child.on("error", reject);
      child.on("close", () => reject(new Error(`compute ended:\n${output}`)));
      setTimeout(() => reject(new Error(`compute is stuck:\n${output}`)), 120_000).unref();
    });
  }

  async stop() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "close");
  }

  /** The inventory as scripts see it, which the page itself never reads. */
  async inventory() {
    return (await fetch(new URL("/zero/runtime/compute", this.url))).json();
  }

  async keyOf(name) {
    return (await this.inventory()).resources.find(({ owner }) => owner.name === name).key;
  }
}
