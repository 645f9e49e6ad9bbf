// The inventory. The server sorts and filters it, and sends only the rows around the view.

/** @import { Resource, ResourcePage } from "./types.js" */
import { byId, dataAt, h, patch, typed } from "./dom.js";
import { api, Feed } from "./feed.js";
import { bytes, count, counted, shape, shortKey } from "./format.js";
import { hueOf, ownerName, UNOWNED } from "./owners.js";
import { adjust, bind, go, href, indexAt, onMove, place, toResource } from "./place.js";
import { Scroller } from "./scroller.js";

const ROW_HEIGHT = 24;
/** A request starts at a multiple of `STRIDE`, and reaches well past both ends of the view. */
const STRIDE = 100;
const LIMIT = 400;

const COLUMNS = [
  { name: "name", label: "Name", sortable: true },
  { name: "owner", label: "Owner", sortable: true },
  { name: "kind", label: "Kind", sortable: true },
  { name: "shape", label: "Shape", sortable: false },
  { name: "createdFrame", label: "Frame", sortable: true },
  { name: "bytes", label: "Size", sortable: true },
];

const grid = byId("inventory-grid");
const viewport = byId("inventory-rows");
const filter = typed("resource-filter", HTMLInputElement);

/** @type {Feed<ResourcePage>} */
const page = new Feed(address, draw);
const scroller = new Scroller(viewport, ROW_HEIGHT, drawRow, () => page.sync());

/** The query and the row that the view was last brought to. */
let placed = "";
/**
 * The row to scroll to, until the rows around it have arrived.
 * @type {number | undefined}
 */
let wantedTop;
let ownerLabel = "";
/**
 * The row that the keys have moved to, while it has yet to arrive.
 * @type {number | undefined}
 */
let sought;

function order() {
  const sort =
    COLUMNS.find(({ name, sortable }) => sortable && name === place.sort)?.name ?? "bytes";
  return { sort, descending: place.order ? place.order === "descending" : sort === "bytes" };
}

function query() {
  const { sort, descending } = order();
  const whose = place.owner === UNOWNED ? { unowned: "true" } : { owner: place.owner || undefined };
  return { sort, descending: String(descending), filter: place.filter || undefined, ...whose };
}

/** @returns {string} */
function address() {
  const offset = Math.max(0, Math.floor((wantedTop ?? scroller.first) / STRIDE) - 1) * STRIDE;
  return api("resources", { ...query(), offset, limit: LIMIT });
}

/** @param {string} row */
function placeOf(row) {
  return JSON.stringify([query(), row]);
}

/** @param {(guid: string) => string} nameOf */
export function render(nameOf) {
  ownerLabel = place.owner && nameOf(place.owner);
  if (placed !== placeOf(place.row)) wantedTop = indexAt("row", 2 ** 32 - 1);
  placed = placeOf(place.row);
  draw();
  page.sync();
}

/** @param {number} wait How old the rows may be, in milliseconds. */
export function poll(wait) {
  if (!byId("inventory").hidden) void page.refresh(wait);
}

export function focusFilter() {
  filter.select();
  filter.focus();
}

/**
 * @param {number} index
 * @returns {Resource | undefined}
 */
function rowAt(index) {
  return page.data?.rows[index - page.data.offset];
}

function chosenIndex() {
  const index = page.data?.rows.findIndex(({ key }) => key === place.key) ?? -1;
  return page.data && index >= 0 ? page.data.offset + index : undefined;
}

function draw() {
  const arrived = sought !== undefined && rowAt(sought);
  if (arrived) {
    sought = undefined;
    adjust(toResource(arrived.key));
    return;
  }
  const { sort, descending } = order();
  const direction = descending ? "descending" : "ascending";
  patch(
    byId("inventory-head"),
    COLUMNS.map(({ name, label, sortable }) => {
      const next = name !== sort ? "" : descending ? "ascending" : "descending";
      return h(
        "span",
        { role: "columnheader", class: name, "aria-sort": name === sort && direction },
        sortable ? h("a", { href: href({ sort: name, order: next }) }, label) : label,
      );
    }),
  );
  const { matching = 0, matchingBytes = 0 } = page.data ?? {};
  patch(
    byId("inventory-summary"),
    ownerLabel &&
      h("a", { class: "chip", href: href({ owner: "" }), title: "Show every owner" }, ownerLabel),
    h(
      "span",
      {},
      page.data ? `${counted(matching, "resource")} · ${bytes(matchingBytes)}` : page.error,
    ),
  );
  scroller.show(matching);
  if (wantedTop !== undefined) scroller.top = wantedTop;
  if (page.current && page.data) wantedTop = undefined;
  grid.ariaRowCount = String(matching + 1);
  grid.ariaBusy = String(!page.current);
  grid.setAttribute("aria-activedescendant", chosenIndex() === undefined ? "" : "chosen-resource");
}

/** @param {number} index */
function drawRow(index) {
  const row = rowAt(index);
  if (!row) return h("div", { class: "row", "data-key": index });
  const owner = ownerName({ guid: row.owner.shader, identity: row.ownerIdentity });
  const chosen = row.key === place.key;
  const cells = [
    { text: shortKey(row.key), title: row.key },
    { text: owner, title: owner },
    { text: row.kind },
    { text: shape(row) },
    { text: count(row.createdFrame) },
    { text: bytes(row.bytes), title: counted(row.bytes, "byte") },
  ];
  return h(
    "div",
    {
      class: "row",
      role: "row",
      id: chosen && "chosen-resource",
      "data-key": row.key,
      "data-resource": row.key,
      "aria-rowindex": index + 2,
      "aria-selected": chosen,
      "--hue": hueOf(owner),
    },
    cells.map(({ text, title }, i) =>
      h("span", { role: "gridcell", class: COLUMNS[i].name, title }, text),
    ),
  );
}

/** @param {number} index */
function seek(index) {
  if (!page.data?.matching) return;
  wantedTop = undefined;
  sought = Math.max(0, Math.min(index, page.data.matching - 1));
  scroller.reveal(sought);
  draw();
  page.sync();
}

scroller.onRest((top) => {
  const row = top ? String(top) : "";
  if (wantedTop !== undefined || row === place.row) return;
  placed = placeOf(row);
  adjust({ row });
});
// A hidden element can be neither scrolled nor trusted to stay where it was.
onMove(() => {
  if (place.view !== "memory" || place.table) placed = "";
});
viewport.addEventListener("click", (event) => {
  const key = dataAt(event, "resource");
  grid.focus({ preventScroll: true });
  if (key !== null && key !== place.key) go(toResource(key));
});
grid.addEventListener("keydown", (event) => {
  const at = sought ?? chosenIndex() ?? Math.ceil(viewport.scrollTop / ROW_HEIGHT) - 1;
  const steps = new Map([
    ["ArrowDown", at + 1],
    ["ArrowUp", at - 1],
    ["PageDown", at + scroller.page],
    ["PageUp", at - scroller.page],
    ["Home", 0],
    ["End", Infinity],
  ]);
  const index = steps.get(event.key);
  if (index === undefined) return;
  event.preventDefault();
  seek(index);
});
filter.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  grid.focus();
  seek(0);
});
bind(filter, "filter");
