// Which part of a texture is on view: `span` texels each way around the place's `x` and `y`.

/** @import { TexturePreview } from "./types.js" */
import { go, indexAt, numberAt, place } from "./place.js";

const FACTOR = 4;
const LEAST_SPAN = 8;
/** For a texel that was named by its position alone. */
const USUAL_SPAN = 32;

/**
 * The texel that the place names, if any.
 * @param {number[]} extent
 */
export function centre([width, height]) {
  if (!place.x && !place.y) return undefined;
  return { x: indexAt("x", width - 1), y: indexAt("y", height - 1) };
}

/**
 * The region to ask for. Nothing stands for all of the texture.
 * @param {number[]} extent
 */
export function region(extent) {
  const middle = centre(extent);
  if (!middle) return undefined;
  const span = Math.max(1, Math.floor(numberAt("span") ?? USUAL_SPAN));
  const [width, height] = extent.map((side) => Math.min(side, span));
  /** @type {(at: number, size: number, side: number) => number} */
  const start = (at, size, side) => Math.max(0, Math.min(at - (size >> 1), side - size));
  const [x, y] = [start(middle.x, width, extent[0]), start(middle.y, height, extent[1])];
  return { x, y, width, height };
}

/** @param {TexturePreview} preview */
function spanOf({ region: [, , width, height] }) {
  return Math.max(width, height);
}

/** @param {TexturePreview} preview */
export function canZoomIn(preview) {
  return spanOf(preview) > LEAST_SPAN;
}

/** @param {TexturePreview} preview */
export function isZoomed({ region: [, , width, height], extent }) {
  return width < extent[0] || height < extent[1];
}

/**
 * @param {TexturePreview} preview
 * @param {{ x: number, y: number }} [at] By default, the middle of the view.
 */
export function zoomIn(preview, at) {
  if (!canZoomIn(preview)) return;
  const [left, top, width, height] = preview.region;
  const { x, y } = at ?? { x: left + (width >> 1), y: top + (height >> 1) };
  const span = Math.max(LEAST_SPAN, Math.ceil(spanOf(preview) / FACTOR));
  go({ x: String(x), y: String(y), span: String(span) });
}

/** @param {TexturePreview} preview */
export function zoomOut(preview) {
  if (!isZoomed(preview)) return;
  const span = spanOf(preview) * FACTOR;
  const isWhole = span >= Math.max(preview.extent[0], preview.extent[1]);
  go(isWhole ? { x: "", y: "", span: "" } : { span: String(span) });
}
