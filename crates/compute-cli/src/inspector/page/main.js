// Polls the run, shows the view that the address names, and handles the page's own keys.

/** @import { Overview } from "./types.js" */
import { byId, h, patch } from "./dom.js";
import { api, Feed } from "./feed.js";
import { bytes, count } from "./format.js";
import * as memory from "./memory.js";
import { go, onMove, place } from "./place.js";
import * as shaders from "./shaders.js";
import { faint, tab, tag } from "./widgets.js";

const POLL_MS = 500;

/** @type {Feed<Overview>} */
const overview = new Feed(() => api("overview"), render);
let paused = false;
let polling = false;
let timer = 0;

function view() {
  return place.view === "memory" ? memory : shaders;
}

function render() {
  const run = overview.data;
  const failing = run?.shaders.filter(shaders.isFailing).length ?? 0;
  const ended = overview.unreachable;
  const status = ended ? "ended" : overview.error ? "busy" : paused ? "paused" : "live";

  document.title = `${ended ? "(ended) " : failing ? `(${failing} failing) ` : ""}compute inspector`;
  patch(
    byId("views"),
    tab(
      { view: "" },
      view() === shaders,
      "Shaders",
      failing > 0 && tag(`${failing} failing`, "failed"),
    ),
    tab({ view: "memory" }, view() === memory, "Memory", run && faint(bytes(run.totals.bytes))),
  );
  patch(
    byId("run"),
    run && h("span", { id: "adapter", title: run.adapter }, run.adapter),
    run?.checked && tag("checked", "pending"),
    run && h("span", { id: "frame" }, `frame ${count(run.frame)}`),
    h("span", { id: "status", class: status }, status),
  );
  patch(
    byId("notice"),
    ended
      ? "The run has ended. This is the last that was seen of it; a new run on the same port will show here."
      : overview.error,
  );
  byId("pause").ariaPressed = String(paused);
  byId("shaders").hidden = view() !== shaders;
  byId("memory").hidden = view() !== memory;
  if (run) view().render(run);
}

async function poll() {
  clearTimeout(timer);
  if (polling || paused || document.hidden) return;
  polling = true;
  try {
    const [lost, frame] = [overview.unreachable, overview.data?.frame ?? 0];
    await overview.refresh();
    if (overview.error || !overview.data) return;
    if (lost || overview.data.frame < frame) {
      shaders.restart();
      memory.restart();
    }
    view().poll();
  } finally {
    polling = false;
    timer = setTimeout(poll, POLL_MS);
  }
}

function togglePause() {
  paused = !paused;
  render();
  void poll();
}

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map([
  ["s", () => go({ view: "" })],
  ["m", () => go({ view: "memory" })],
  ["p", togglePause],
  ["r", () => view() === memory && byId("refresh").click()],
  ["/", () => view().focusFilter()],
]);

addEventListener("keydown", (event) => {
  const { target } = event;
  const typing =
    target instanceof Element && target.matches("select, input:not([type=range], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = SHORTCUTS.get(event.key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  action();
});
byId("pause").addEventListener("click", togglePause);
document.addEventListener("visibilitychange", poll);
onMove(render);
overview.sync();
void poll();
