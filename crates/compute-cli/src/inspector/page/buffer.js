// A page of a buffer's values.

/** @import { BufferPreview } from "./types.js" */
import { byId, h, patch, typed } from "./dom.js";
import { count, decode, float } from "./format.js";
import { adjust, bind, indexAt, place } from "./place.js";
import { faint, measure, oddity, spread } from "./widgets.js";

/** Elements on a page. */
export const PAGE = 128;
/** Scalars go several to a row. */
const SCALARS_ACROSS = 4;

const offset = typed("offset", HTMLInputElement);

/** @type {BufferPreview | undefined} */
let shown;
let shownAs = "";
/** Fewer than `PAGE` where the elements are huge. */
let stride = PAGE;

/**
 * @param {number} value
 * @param {string} type
 */
function write(value, type) {
  if (type === "hex") return `0x${value.toString(16).padStart(8, "0")}`;
  return type === "f32" ? float(value) : String(value);
}

/** @param {BufferPreview | undefined} preview Nothing, if this page was refused. */
export function showBuffer(preview) {
  if (preview === shown && place.as === shownAs) return;
  if (preview?.key !== shown?.key || preview?.offset !== shown?.offset)
    byId("values").scrollTop = 0;
  [shown, shownAs] = [preview, place.as];
  if (!preview) {
    patch(byId("buffer-summary"));
    patch(byId("values"));
    return;
  }
  const { columns, words, len } = preview;
  const first = preview.offset;
  const types = columns.map(({ scalar }) => place.as || scalar);
  const values = words.map((element) => element.map((word, i) => decode(word, types[i])));

  if (first + words.length < len) stride = words.length;
  offset.max = String(Math.max(0, len - 1));
  byId("previous-page").ariaDisabled = String(first === 0);
  byId("next-page").ariaDisabled = String(first + words.length >= len);
  const measured = measure(values.flat());
  const alike = types.every((type) => type === types[0]);
  patch(
    byId("buffer-summary"),
    h(
      "span",
      {},
      words.length ? `${count(first)}–${count(first + words.length - 1)}` : "none",
      faint(" of "),
      `${count(len)} ${preview.element}`,
    ),
    // A least and greatest over fields of different types would mean nothing.
    spread(alike ? measured : { ...measured, least: Infinity }, (value) => write(value, types[0])),
    preview.omittedColumns
      ? faint(`${count(preview.omittedColumns)} more columns are left out`)
      : null,
  );

  const across = columns.length === 1 ? Math.max(1, Math.min(len, SCALARS_ACROSS)) : 1;
  const headings =
    across > 1
      ? Array.from({ length: across }, (_, i) => `+${i}`)
      : columns.map(({ name }) => name);
  const rows = [];
  for (let start = 0; start < values.length; start += across) {
    const cells = values
      .slice(start, start + across)
      .map((element) =>
        element.map((value, i) =>
          h("td", { class: oddity(value) ?? (value === 0 && "faint") }, write(value, types[i])),
        ),
      );
    rows.push(h("tr", {}, h("th", { scope: "row" }, String(first + start)), cells));
  }
  const head = h(
    "tr",
    {},
    h("th", {}, "#"),
    headings.map((name, i) => h("th", { title: columns[i]?.scalar }, name)),
  );
  patch(byId("values"), h("table", {}, h("thead", {}, head), h("tbody", {}, rows)));
}

byId("previous-page").addEventListener("click", () => {
  const first = Math.min(indexAt("offset", Infinity), shown?.len ?? 0);
  adjust({ offset: first > stride ? String(first - stride) : "" });
});
byId("next-page").addEventListener("click", () => {
  const first = indexAt("offset", Infinity) + stride;
  if (shown && first < shown.len) adjust({ offset: String(first) });
});
offset.placeholder = "0";
bind(offset, "offset");
bind(typed("word-type", HTMLSelectElement), "as");
