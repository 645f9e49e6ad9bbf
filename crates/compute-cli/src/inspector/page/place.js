// What the page shows, kept in the URL's hash so that reloading, Back and a copied link all work.

const START = {
  view: "",
  // Shaders
  find: "",
  shader: "",
  variant: "",
  file: "",
  line: "",
  top: "",
  all: "",
  // Memory
  table: "",
  filter: "",
  owner: "",
  sort: "",
  order: "",
  row: "",
  key: "",
  follow: "",
  offset: "",
  as: "",
  mip: "",
  slice: "",
  side: "",
  x: "",
  y: "",
  span: "",
  channel: "",
  low: "",
  high: "",
  exposure: "",
  srgb: "",
};

/**
 * @typedef {keyof typeof START} Field
 * @typedef {Partial<typeof START>} Changes
 */

const FIELDS = /** @type {Field[]} */ (Object.keys(START));

/**
 * Each scroll position, and the fields that choose what it scrolls through.
 * @type {[Field, Field[]][]}
 */
const POSITIONS = [
  ["top", ["shader", "variant", "file", "line"]],
  ["row", ["filter", "owner", "sort", "order"]],
];

/** Every field is text, and empty for its default. */
export const place = { ...START };

const changes = new EventTarget();

function read() {
  const fields = new URLSearchParams(location.hash.slice(1));
  for (const field of FIELDS) place[field] = fields.get(field) ?? "";
  changes.dispatchEvent(new Event("change"));
}

read();
addEventListener("hashchange", read);

/** @param {() => void} listener */
export function onMove(listener) {
  changes.addEventListener("change", listener);
}

/**
 * This place with some fields changed. A position in what has changed is forgotten.
 * @param {Changes} changed
 */
function moved(changed) {
  const next = { ...place, ...changed };
  for (const [position, fields] of POSITIONS) {
    if (fields.some((field) => next[field] !== place[field]))
      next[position] = changed[position] ?? "";
  }
  return next;
}

/**
 * The address of this place with some fields changed.
 * @param {Changes} changed
 */
export function href(changed) {
  const fields = Object.entries(moved(changed)).filter(([, value]) => value);
  return `#${new URLSearchParams(fields)}`;
}

/**
 * Moves as a link does, so Back returns.
 * @param {Changes} changed
 */
export function go(changed) {
  history.pushState(null, "", href(changed));
  read();
}

/**
 * Moves without a step in the history: for typing, sliders and the arrow keys.
 * @param {Changes} changed
 */
export function adjust(changed) {
  Object.assign(place, moved(changed));
  try {
    history.replaceState(null, "", href({}));
  } catch {
    // Browsers limit how often the address may change. The next change catches up.
  }
  changes.dispatchEvent(new Event("change"));
}

/**
 * Keeps a control and a field the same, whichever changes.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {Field} field
 * @param {string} [unset] What the control holds while the field is empty.
 */
export function bind(control, field, unset = "") {
  const box = control instanceof HTMLInputElement && control.type === "checkbox" && control;
  const value = () => (box ? (box.checked ? "1" : "") : control.value);
  const show = () => {
    if (box) box.checked = place[field] !== "";
    // Half a number, such as "-", reads as empty, and must be left for its typist to finish.
    else if (value() !== place[field]) control.value = place[field] || unset;
  };
  control.addEventListener("input", () => adjust({ [field]: value() }));
  onMove(show);
  control.value = unset;
  show();
}

/**
 * A field as a number, if it holds one.
 * @param {Field} field
 */
export function numberAt(field) {
  const value = Number.parseFloat(place[field]);
  return Number.isFinite(value) ? value : undefined;
}

/**
 * A field as a whole number from 0 to `most`.
 * @param {Field} field
 * @param {number} most
 */
export function indexAt(field, most) {
  return Math.max(0, Math.min(Math.floor(numberAt(field) ?? 0), most));
}

/**
 * @param {string} shader
 * @returns {Changes}
 */
export function toShader(shader) {
  return { view: "", shader, variant: "", file: "", line: "", all: "" };
}

/**
 * @param {string} key
 * @returns {Changes}
 */
export function toResource(key) {
  const look = { as: "", channel: "", low: "", high: "", exposure: "", srgb: "" };
  const part = { offset: "", mip: "", slice: "", side: "", x: "", y: "", span: "" };
  return { view: "memory", key, ...part, ...look };
}
