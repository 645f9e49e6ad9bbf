// Numbers and keys as the page writes them.

const grouped = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const bits = new DataView(new ArrayBuffer(4));

/** @param {number} value */
export function count(value) {
  return grouped.format(value);
}

/**
 * @param {number} first
 * @param {number} last
 */
export function range(first, last) {
  return first === last ? count(first) : `${count(first)}–${count(last)}`;
}

/** @param {number} value */
export function brief(value) {
  return compact.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} value */
export function bytes(value) {
  let unit = 0;
  for (; value >= 1024 && unit < UNITS.length - 1; unit++) value /= 1024;
  return `${unit ? threeDigits(value) : value} ${UNITS[unit]}`;
}

/** @param {number} ms */
export function duration(ms) {
  return ms < 0.9995 ? `${threeDigits(ms * 1000)} µs` : `${threeDigits(ms)} ms`;
}

/** @param {number} value */
function threeDigits(value) {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

/**
 * The number that a word's bits stand for.
 * @param {number} word
 * @param {string} type
 */
export function decode(word, type) {
  bits.setUint32(0, word);
  return type === "f32" ? bits.getFloat32(0) : type === "i32" ? bits.getInt32(0) : word;
}

/**
 * The shortest text that reads back as this `f32`.
 * @param {number} value
 */
export function float(value) {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "+Inf" : "-Inf";
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/**
 * A key without its owner's guid.
 * @param {string} key
 */
export function shortKey(key) {
  const end = key.indexOf("::");
  return end > 0 ? key.slice(end + 2) : key;
}

/**
 * A texture's size and format. Empty for other resources.
 * @param {{ extent?: number[], format?: string }} resource
 */
export function shape({ extent, format }) {
  if (!extent) return "";
  return `${extent.slice(0, extent[2] > 1 ? 3 : 2).join("×")} ${format ?? ""}`;
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
