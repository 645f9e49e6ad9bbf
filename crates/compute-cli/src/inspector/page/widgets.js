// Small pieces that several views share.

/** @import { Child } from "./dom.js" */
/** @import { Changes } from "./place.js" */
import { h } from "./dom.js";
import { count, float, shortKey } from "./format.js";
import { href, toResource } from "./place.js";

/**
 * @param {string} text
 * @param {string} [tone] A state, or `warn`.
 */
export function tag(text, tone = text) {
  return h("span", { class: `tag ${tone}` }, text);
}

/** @param {Child[]} children */
export function faint(...children) {
  return h("span", { class: "faint" }, ...children);
}

/**
 * @param {Changes} to
 * @param {boolean} current
 * @param {Child[]} children
 */
export function tab(to, current, ...children) {
  return h("a", { href: href(to), "aria-current": current }, ...children);
}

/** @param {string} key */
export function keyLink(key) {
  return h("a", { class: "key", href: href(toResource(key)), title: key }, shortKey(key));
}

/**
 * One labelled number, for a `dl.figures`.
 * @param {string} label
 * @param {Child} value
 * @param {string} [meaning]
 */
export function figure(label, value, meaning) {
  return h("div", { "data-key": label, title: meaning }, h("dt", {}, label), h("dd", {}, value));
}

/**
 * A count of things that went wrong, which stands out unless it is 0.
 * @param {number} value
 */
export function faults(value) {
  return h("span", { class: value ? "bad" : "faint" }, count(value));
}

/**
 * @typedef {{ key: string, cells: Child[], note?: Child }} Row `note` spans a line of its own.
 */

/**
 * @param {string[]} headings One that starts with `>` heads a column of numbers.
 * @param {Row[]} rows
 */
export function table(headings, rows) {
  const classes = headings.map((heading) => (heading.startsWith(">") ? "number" : undefined));
  const head = headings.map((text, i) => h("th", { class: classes[i] }, text.replace(/^>/, "")));
  const body = rows.map(({ key, cells, note }) => [
    h(
      "tr",
      { "data-key": key },
      cells.map((cell, i) => h("td", { class: classes[i] }, cell)),
    ),
    note && h("tr", { "data-key": key, class: "note" }, h("td", { colspan: head.length }, note)),
  ]);
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/**
 * The least and greatest of the finite values, and how many are not.
 * @param {Iterable<number>} values
 */
export function measure(values) {
  const found = { least: Infinity, greatest: -Infinity, nans: 0, infinities: 0 };
  for (const value of values) {
    if (Number.isNaN(value)) found.nans++;
    else if (!Number.isFinite(value)) found.infinities++;
    else {
      found.least = Math.min(found.least, value);
      found.greatest = Math.max(found.greatest, value);
    }
  }
  return found;
}

/**
 * @param {ReturnType<typeof measure>} measured
 * @param {(value: number) => string} [write]
 */
export function spread({ least, greatest, nans, infinities }, write = float) {
  return [
    least <= greatest && h("span", {}, faint("min "), write(least)),
    least <= greatest && h("span", {}, faint("max "), write(greatest)),
    nans > 0 && h("span", { class: "nan" }, `${count(nans)} NaN`),
    infinities > 0 && h("span", { class: "infinite" }, `${count(infinities)} Inf`),
  ];
}

/**
 * The class that makes a NaN or an infinity stand out.
 * @param {number} value
 */
export function oddity(value) {
  if (Number.isFinite(value)) return undefined;
  return Number.isNaN(value) ? "nan" : "infinite";
}
