// A param's values, as the table of a shader's params shows them.

/** @import { Param } from "./types.js" */
import { h } from "./dom.js";
import { decode, float } from "./format.js";

/**
 * The lanes of a param's `default`.
 * @param {Param} param
 */
export function defaultLanes(param) {
  const lanes = [param.default].flat().map(Number);
  return scalarOf(param.type) === "f32" ? lanes.map(Math.fround) : lanes;
}

/**
 * The lanes of what a param is set to.
 * @param {Param} param
 */
export function currentLanes(param) {
  return [param.valueBits].flat().map((word) => decode(word, scalarOf(param.type)));
}

/**
 * A value as text. A matrix has a line for each column.
 * @param {string} type
 * @param {number[]} lanes
 */
export function valueText(type, lanes) {
  if (type === "bool") return String(lanes[0] !== 0);
  const texts = lanes.map(scalarOf(type) === "f32" ? float : String);
  if (texts.length === 1) return texts[0];
  const columns = type.startsWith("mat") ? Number(type[3]) : 1;
  const rows = texts.length / columns;
  const column = (/** @type {number} */ at) => texts.slice(at * rows, (at + 1) * rows).join(", ");
  return Array.from({ length: columns }, (_, at) => `(${column(at)})`).join("\n");
}

/**
 * A patch of the value's colour, if it is one.
 * @param {string} type
 * @param {number[]} lanes
 */
export function swatch(type, lanes) {
  if (type !== "color") return false;
  const [red, green, blue, alpha] = lanes.map((lane) => Math.min(Math.max(lane || 0, 0), 1));
  const color = `color(srgb-linear ${red} ${green} ${blue} / ${alpha})`;
  return h("span", { class: "swatch", "--color": color });
}

/** @param {string} type */
function scalarOf(type) {
  if (/^(int|vec\di)$/.test(type)) return "i32";
  return /^(uint|bool|vec\du)$/.test(type) ? "u32" : "f32";
}
