import init, { Host } from "./compute-web.js";
import { Editor } from "./editor.js";
import { fetchPack } from "./pack.js";

/** An edit is compiled once typing has paused for this long. */
const PAUSE_MS = 250;

const STATES = {
  absent: "Compiling…",
  pending: "Compiling…",
  ready: "Running",
  failed: "The last good version is running",
};

const byId = (id) => document.getElementById(id);
const canvas = byId("dish");
const editor = new Editor(byId("source"), byId("lines"));

/** Says in place of the picture why nothing runs. */
function halt(title, detail) {
  byId("halt-title").textContent = title;
  byId("halt-detail").textContent = detail;
  byId("halt").hidden = false;
  byId("hint").hidden = true;
  show("halted", "Not running", "");
  for (const control of document.querySelectorAll("button, textarea")) control.disabled = true;
}

function show(state, words, errors) {
  byId("state").dataset.state = state;
  // Writing the same text again would end a selection in it.
  if (byId("state").textContent !== words) byId("state").textContent = words;
  if (byId("errors").textContent !== errors) byId("errors").textContent = errors;
}

/** Gives the message of what `call` throws, or else the empty text. */
function refusalOf(call) {
  try {
    call();
    return "";
  } catch (error) {
    return error.message;
  }
}

function run(host) {
  const original = host.source();
  editor.setText(original);

  let pointer = [];
  const track = (event) => {
    const { offsetX, offsetY, buttons } = event;
    pointer = buttons ? [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight] : [];
  };
  for (const type of ["pointerdown", "pointermove", "pointerup"]) {
    canvas.addEventListener(type, track);
  }
  canvas.addEventListener("pointerleave", () => (pointer = []));

  let editedAt = Infinity;
  let wantsSeed = false;
  editor.area.addEventListener("input", () => (editedAt = performance.now()));
  byId("restart").addEventListener("click", () => (wantsSeed = true));
  byId("errors").addEventListener("click", () => editor.reveal());
  byId("revert").addEventListener("click", () => {
    editor.setText(original);
    editedAt = 0;
  });
  for (const button of document.querySelectorAll("button")) button.disabled = false;

  function frame() {
    if (performance.now() - editedAt >= PAUSE_MS) {
      editedAt = Infinity;
      host.setSource(editor.area.value);
    }
    const refusal = refusalOf(() => {
      if (wantsSeed) host.seed();
      host.advance(...pointer);
    });
    wantsSeed = false;
    host.draw();

    const loss = host.deviceLoss();
    if (loss) return halt("The GPU is gone", `${loss}\nReload the page to start again.`);
    const compile = host.compile();
    if (editedAt !== Infinity) {
      show("pending", STATES.pending, byId("errors").textContent);
    } else if (refusal) {
      show("failed", "Paused", compile.errors || refusal);
    } else {
      show(compile.state, STATES[compile.state], compile.errors);
    }
    if (editedAt === Infinity) editor.mark([...compile.lines]);
    compile.free();
    requestAnimationFrame(frame);
  }
  requestAnimationFrame(frame);
}

async function start() {
  if (!navigator.gpu) {
    const advice = isSecureContext
      ? "Open the page in a current Chrome, Edge, Firefox or Safari."
      : "Browsers offer it only to pages that come over HTTPS, or from localhost.";
    return halt("This browser has no WebGPU", advice);
  }
  if (!(await navigator.gpu.requestAdapter())) {
    const advice = "WebGPU is turned off in this browser, or does not support the machine's GPU.";
    return halt("WebGPU has no adapter here", advice);
  }
  const [pack] = await Promise.all([fetchPack("pack"), init()]);
  run(await Host.open(canvas, pack));
}

addEventListener("error", (event) => halt("The page has stopped", event.message));
start().catch((error) => halt("The page could not start", error.message));
