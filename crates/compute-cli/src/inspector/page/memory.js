// The Memory view: its figures, the picture of owners, the tables and the chosen resource.

/** @import { Overview, Owner, Report } from "./types.js" */
import { byId, h, patch } from "./dom.js";
import { api, Feed } from "./feed.js";
import { bytes, count } from "./format.js";
import * as inventory from "./inventory.js";
import { ownerName, showOwners } from "./owners.js";
import { adjust, place } from "./place.js";
import { reportFigures, reportTable, TABLES } from "./report.js";
import * as resource from "./resource.js";
import { figure, tab } from "./widgets.js";

/** These documents walk the whole inventory. */
const SLOW_POLL_MS = 2000;

/** @type {Overview | undefined} */
let run;
let polledTotals = "";

/** @type {Feed<Owner[]>} */
const owners = new Feed(() => api("owners"), draw);
/** @type {Feed<Report>} */
const report = new Feed(() => api("memory"), draw);

/** @param {Overview} overview */
export function render(overview) {
  run = overview;
  owners.sync();
  report.sync();
  draw();
  resource.render(run);
}

export function poll() {
  const totals = JSON.stringify(run?.totals);
  const wait = totals === polledTotals ? SLOW_POLL_MS : 0;
  polledTotals = totals;
  void owners.refresh(wait);
  void report.refresh(SLOW_POLL_MS);
  inventory.poll(wait);
  resource.poll();
}

export const { restart } = resource;

export function focusFilter() {
  adjust({ table: "" });
  inventory.focusFilter();
}

function draw() {
  if (!run) return;
  const { memory, totals, shaders } = run;
  patch(
    byId("memory-figures"),
    h(
      "dl",
      { class: "figures" },
      figure("Resources", count(totals.count)),
      figure("Nominal", bytes(totals.bytes), "The sum of the resources' sizes"),
      report.data && reportFigures(report.data),
    ),
    h(
      "dl",
      { class: "figures aside" },
      figure("Pools", bytes(memory.pools), "Kept by the runtime for reuse"),
      figure("Staging", bytes(memory.staging), "For writes and readbacks"),
      figure("Total", bytes(memory.total), "Resources, pools and staging"),
    ),
  );
  showOwners(owners.data ?? []);

  const table = TABLES.has(place.table) ? place.table : "";
  patch(
    byId("memory-tabs"),
    tab({ table: "" }, !table, "Inventory"),
    [...TABLES].map(([name, label]) => tab({ table: name }, name === table, label)),
  );
  byId("inventory").hidden = table !== "";
  byId("report").hidden = table === "";
  /** @param {string} guid */
  const nameOf = (guid) =>
    shaders.find((shader) => shader.guid === guid)?.identity ?? ownerName({ guid });
  if (!table) inventory.render(nameOf);
  else if (report.data) patch(byId("report"), reportTable(table, report.data, nameOf));
  else patch(byId("report"), h("p", { class: "empty" }, report.error || "Measuring…"));
}
