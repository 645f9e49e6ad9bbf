// A texture's pixels, and the value under the pointer.

/** @import { TexturePreview } from "./types.js" */
import { byId, h, patch, typed } from "./dom.js";
import { float } from "./format.js";
import { adjust, bind, numberAt, place } from "./place.js";
import { faint, measure, oddity, spread } from "./widgets.js";

const CHANNELS = ["r", "g", "b", "a"];
const NAN_COLOUR = [255, 0, 255];
const INFINITE_COLOUR = [0, 255, 255];

const canvas = typed("pixels", HTMLCanvasElement);
const [low, high, slice] = ["low", "high", "slice"].map((id) => typed(id, HTMLInputElement));

/** @type {TexturePreview | undefined} */
let shown;
let values = new Float32Array();
let measured = measure([]);
let look = "";
/**
 * The pixel of the canvas whose value is told.
 * @type {{ x: number, y: number } | undefined}
 */
let probe;

/**
 * @param {TexturePreview} preview
 * @param {boolean} isPair
 */
export function showTexture(preview, isPair) {
  const wanted = JSON.stringify([place.channel, place.low, place.high, place.exposure, place.srgb]);
  if (preview === shown && wanted === look) return;
  if (preview !== shown) values = decode(preview.texels);
  if (
    preview.key !== shown?.key ||
    preview.width !== shown.width ||
    preview.height !== shown.height
  )
    probe = undefined;
  [shown, look] = [preview, wanted];

  const { channels, extent, step } = preview;
  const single = channels === 1 ? 0 : CHANNELS.indexOf(place.channel);
  const sources = single < 0 ? [0, 1, 2] : [single, single, single];
  measured = measure(values.filter((_, i) => sources.includes(i % channels)));
  // One channel of floats is data, of any scale. Anything else is taken for a colour.
  const usual = single >= 0 && preview.format.endsWith("f") ? fitted() : [0, 1];
  const stops = numberAt("exposure") ?? 0;
  paint(preview, sources, numberAt("low") ?? usual[0], numberAt("high") ?? usual[1], 2 ** stops);

  [low.placeholder, high.placeholder] = usual.map((value) => String(Number(value.toPrecision(3))));
  byId("channel").hidden = channels === 1;
  byId("side").hidden = !isPair;
  byId("slices").hidden = extent[2] === 1;
  slice.max = String(extent[2] - 1);
  slice.value = place.slice || "0";
  patch(byId("slice-number"), `${preview.slice} / ${extent[2] - 1}`);
  patch(byId("stops"), `${stops > 0 ? "+" : ""}${stops}`);
  patch(
    byId("texture-summary"),
    spread(measured, (value) => write(value)),
    step > 1 && faint(`one texel in ${step} each way`),
  );
  tell();
}

/** @param {string} base64 */
function decode(base64) {
  const text = atob(base64);
  const bytes = new DataView(new ArrayBuffer(text.length));
  for (let i = 0; i < text.length; i++) bytes.setUint8(i, text.charCodeAt(i));
  return new Float32Array(text.length / 4).map((_, i) => bytes.getFloat32(i * 4, true));
}

/** The range of the values on view, unless they are all the same. */
function fitted() {
  return measured.least < measured.greatest ? [measured.least, measured.greatest] : [0, 1];
}

/**
 * A value with no more digits than its format holds.
 * @param {number} value
 */
function write(value) {
  const exact = shown?.format.endsWith("32f") || !Number.isFinite(value);
  return exact
    ? float(value)
    : String(Number(value.toPrecision(shown?.format.endsWith("8") ? 3 : 5)));
}

/**
 * @param {TexturePreview} preview
 * @param {number[]} sources The channels that red, green and blue show.
 * @param {number} black
 * @param {number} white
 * @param {number} gain
 */
function paint({ width, height, channels }, sources, black, white, gain) {
  const image = new ImageData(width, height);
  const scale = gain / (white - black || Number.MIN_VALUE);
  const srgb = place.srgb !== "";
  for (let pixel = 0; pixel < width * height; pixel++) {
    let odd;
    for (let i = 0; i < 3; i++) {
      const value = values[pixel * channels + sources[i]];
      if (Number.isNaN(value)) odd = NAN_COLOUR;
      else if (!Number.isFinite(value)) odd ??= INFINITE_COLOUR;
      const level = (value - black) * scale;
      image.data[pixel * 4 + i] = 255 * (srgb ? encodeSrgb(level) : level);
    }
    if (odd) image.data.set(odd, pixel * 4);
    image.data[pixel * 4 + 3] = 255;
  }
  [canvas.width, canvas.height] = [width, height];
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  byId("picture").style.setProperty("--columns", String(width));
  byId("picture").style.setProperty("--rows", String(height));
}

/** @param {number} linear */
function encodeSrgb(linear) {
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
}

function tell() {
  const marker = byId("probe");
  marker.hidden = !probe;
  if (!probe || !shown) {
    patch(byId("texel"), faint("Point at a texel for its value."));
    return;
  }
  const { width, channels, step, extent } = shown;
  marker.style.setProperty("--x", String(probe.x));
  marker.style.setProperty("--y", String(probe.y));
  const start = (probe.y * width + probe.x) * channels;
  const position = [probe.x * step, probe.y * step, ...(extent[2] > 1 ? [shown.slice] : [])];
  patch(
    byId("texel"),
    h("span", {}, `(${position.join(", ")})`),
    [...values.subarray(start, start + channels)].map((value, i) =>
      h("span", { class: oddity(value) }, faint(`${CHANNELS[i]} `), write(value)),
    ),
  );
}

/**
 * @param {number} x
 * @param {number} y
 */
function moveProbe(x, y) {
  /** @type {(value: number, size: number) => number} */
  const inside = (value, size) => Math.max(0, Math.min(Math.floor(value), size - 1));
  probe = { x: inside(x, canvas.width), y: inside(y, canvas.height) };
  tell();
}

canvas.addEventListener("pointermove", ({ clientX, clientY }) => {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  moveProbe(((clientX - left) / width) * canvas.width, ((clientY - top) / height) * canvas.height);
});
canvas.addEventListener("keydown", (event) => {
  const dx = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
  const dy = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
  if (!dx && !dy) return;
  event.preventDefault();
  const stride = event.shiftKey ? 10 : 1;
  if (probe) moveProbe(probe.x + dx * stride, probe.y + dy * stride);
  else moveProbe(0, 0);
});
byId("fit").addEventListener("click", () => {
  const [least, greatest] = fitted().map(float);
  adjust({ low: least, high: greatest, exposure: "" });
});
bind(typed("channel", HTMLSelectElement), "channel");
bind(typed("side", HTMLSelectElement), "side");
bind(low, "low");
bind(high, "high");
bind(typed("exposure", HTMLInputElement), "exposure", "0");
bind(typed("srgb", HTMLInputElement), "srgb");
bind(slice, "slice", "0");
