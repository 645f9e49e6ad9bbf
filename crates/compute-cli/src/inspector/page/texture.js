// A texture's pixels, and the value under the pointer.

/** @import { TexturePreview } from "./types.js" */
import { byId, h, patch, typed } from "./dom.js";
import { float, range } from "./format.js";
import { adjust, bind, numberAt, place } from "./place.js";
import { faint, measure, oddity, spread } from "./widgets.js";
import { canZoomIn, centre, isZoomed, zoomIn, zoomOut } from "./zoom.js";

const CHANNELS = ["r", "g", "b", "a"];
const NAN_COLOUR = [255, 0, 255];
const INFINITE_COLOUR = [0, 255, 255];

const canvas = typed("pixels", HTMLCanvasElement);
const [low, high, mip, slice] = ["low", "high", "mip", "slice"].map((id) =>
  typed(id, HTMLInputElement),
);

/** @type {TexturePreview | undefined} */
let shown;
let values = new Float32Array();
let measured = measure([]);
let look = "";
let repaint = () => {};
/** The texel that the place last named. */
let named = "";
/**
 * The texel whose value is told.
 * @type {{ x: number, y: number } | undefined}
 */
let probe;

/**
 * @param {TexturePreview} preview
 * @param {boolean} isPair
 */
export function showTexture(preview, isPair) {
  const wanted = JSON.stringify([
    place.channel,
    place.low,
    place.high,
    place.exposure,
    place.srgb,
    place.x,
    place.y,
  ]);
  if (preview === shown && wanted === look) return;
  if (preview !== shown) values = decode(preview.texels);
  const naming = JSON.stringify([preview.key, place.x, place.y]);
  if (naming !== named) probe = centre(preview.extent);
  named = naming;
  [shown, look] = [preview, wanted];

  const { channels, extent, step } = preview;
  const present = CHANNELS.slice(0, channels);
  const single = channels === 1 ? 0 : present.indexOf(place.channel);
  // Alpha has no part in a colour, but a NaN there is still one to find.
  const watched = single < 0 ? [...present.keys()] : [single];
  const sources = single < 0 ? watched.slice(0, 3) : [single, single, single];
  measured = combine(preview, sources, watched);
  // Integers and one channel of floats are data, of any scale. Anything else is taken for a colour.
  const isData = holdsIntegers() || (single >= 0 && preview.encoding.startsWith("float"));
  const usual = isData ? fitted() : [0, 1];
  const stops = numberAt("exposure") ?? 0;
  const [black, white] = [numberAt("low") ?? usual[0], numberAt("high") ?? usual[1]];
  repaint = () => paint(preview, sources, watched, black, white, 2 ** stops);
  repaint();

  [low.placeholder, high.placeholder] = usual.map((value) => String(Number(value.toPrecision(3))));
  byId("channel").hidden = channels === 1;
  for (const option of typed("channel", HTMLSelectElement).options)
    option.hidden = CHANNELS.indexOf(option.value) >= channels;
  byId("side").hidden = !isPair;
  byId("mips").hidden = preview.mips === 1;
  mip.max = String(preview.mips - 1);
  mip.value = place.mip || "0";
  patch(byId("mip-number"), `${preview.mip} / ${preview.mips - 1}`);
  byId("slices").hidden = extent[2] === 1;
  slice.max = String(extent[2] - 1);
  slice.value = place.slice || "0";
  patch(byId("slice-number"), `${preview.slice} / ${extent[2] - 1}`);
  patch(byId("stops"), `${stops > 0 ? "+" : ""}${stops}`);
  byId("zoom-in").ariaDisabled = String(!canZoomIn(preview));
  byId("zoom-out").ariaDisabled = String(!isZoomed(preview));
  const [left, top, across, down] = preview.region;
  patch(
    byId("texture-summary"),
    spread(measured, (value) => write(value)),
    isZoomed(preview) &&
      faint(`in x ${range(left, left + across - 1)}, y ${range(top, top + down - 1)}`),
    step > 1 && faint(`a pixel is ${step}×${step} texels`),
  );
  tell();
}

/**
 * The range of some channels and the NaNs and infinities of others, as the server measured them.
 * @param {TexturePreview} preview
 * @param {number[]} sources
 * @param {number[]} watched
 */
function combine({ ranges }, sources, watched) {
  const ends = sources.flatMap((i) => [ranges[i].min ?? [], ranges[i].max ?? []].flat());
  return {
    ...measure(ends.map(Math.fround)),
    nans: watched.reduce((sum, i) => sum + ranges[i].nans, 0),
    infinities: watched.reduce((sum, i) => sum + ranges[i].infinities, 0),
  };
}

/** @param {string} base64 */
function decode(base64) {
  const text = atob(base64);
  const bytes = new DataView(new ArrayBuffer(text.length));
  for (let i = 0; i < text.length; i++) bytes.setUint8(i, text.charCodeAt(i));
  return new Float32Array(text.length / 4).map((_, i) => bytes.getFloat32(i * 4, true));
}

function holdsIntegers() {
  return shown?.encoding.includes("int") ?? false;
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
  if (holdsIntegers()) return String(value);
  const bits = Number(shown?.encoding.match(/\d+/) ?? 32);
  if (bits >= 32 || !Number.isFinite(value)) return float(value);
  return String(Number(value.toPrecision(bits <= 8 ? 3 : 5)));
}

/**
 * @param {TexturePreview} preview
 * @param {number[]} sources The channels that red, green and blue show, as far as there are any.
 * @param {number[]} watched The channels whose NaNs and infinities are marked.
 * @param {number} black
 * @param {number} white
 * @param {number} gain
 */
function paint({ width, height, channels }, sources, watched, black, white, gain) {
  [canvas.width, canvas.height] = [width, height];
  byId("picture").style.setProperty("--columns", String(width));
  byId("picture").style.setProperty("--rows", String(height));

  const image = new ImageData(width, height);
  const scale = gain / (white - black || Number.MIN_VALUE);
  const srgb = place.srgb !== "";
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let i = 0; i < sources.length; i++) {
      const level = (values[pixel * channels + sources[i]] - black) * scale;
      image.data[pixel * 4 + i] = 255 * (srgb ? encodeSrgb(level) : level);
    }
    image.data[pixel * 4 + 3] = 255;
  }
  /** @type {(test: (value: number) => boolean) => (pixel: number) => boolean} */
  const has = (test) => (pixel) => watched.some((i) => test(values[pixel * channels + i]));
  if (measured.infinities)
    mark(
      image,
      INFINITE_COLOUR,
      has((value) => !Number.isFinite(value)),
    );
  if (measured.nans) mark(image, NAN_COLOUR, has(Number.isNaN));
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/**
 * Colours some pixels. A browser that shrinks the canvas skips rows and columns, so each mark is
 * made large enough to be hit.
 * @param {ImageData} image
 * @param {number[]} colour
 * @param {(pixel: number) => boolean} isMarked
 */
function mark({ width, height, data }, colour, isMarked) {
  /** @type {(side: number, room: number) => number} */
  const reach = (side, room) => (room ? Math.ceil(side / room) : 1);
  const [across, down] = [reach(width, canvas.clientWidth), reach(height, canvas.clientHeight)];
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (!isMarked(pixel)) continue;
    const left = Math.min(pixel % width, width - across);
    const top = Math.min(Math.floor(pixel / width), height - down);
    for (let y = top; y < top + down; y++) {
      for (let x = left; x < left + across; x++) data.set(colour, (y * width + x) * 4);
    }
  }
}

/** @param {number} linear */
function encodeSrgb(linear) {
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
}

/**
 * The pixel of the canvas that stands for a texel, if that is on view.
 * @param {TexturePreview} preview
 * @param {{ x: number, y: number }} texel
 */
function pixelOf({ region: [left, top, across, down], step }, { x, y }) {
  if (x < left || y < top || x >= left + across || y >= top + down) return undefined;
  return { x: Math.floor((x - left) / step), y: Math.floor((y - top) / step) };
}

function tell() {
  const marker = byId("probe");
  const pixel = shown && probe && pixelOf(shown, probe);
  marker.hidden = !pixel;
  if (!pixel || !shown) {
    patch(byId("texel"), faint("Point at a texel for its value, and click to zoom."));
    return;
  }
  const { width, channels, step, extent, region } = shown;
  marker.style.setProperty("--x", String(pixel.x));
  marker.style.setProperty("--y", String(pixel.y));
  const start = (pixel.y * width + pixel.x) * channels;
  const channelValues = [...values.subarray(start, start + channels)];
  const position = [region[0] + pixel.x * step, region[1] + pixel.y * step];
  if (extent[2] > 1) position.push(shown.slice);
  patch(
    byId("texel"),
    h("span", {}, `(${position.join(", ")})`),
    channelValues.map((value, i) =>
      h("span", { class: oddity(value) }, faint(`${CHANNELS[i]} `), write(value)),
    ),
    step > 1 && channelValues.some(oddity) && faint("in its block"),
  );
}

/** @type {(value: number, size: number) => number} */
const inside = (value, size) => Math.max(0, Math.min(Math.floor(value), size - 1));

/** @param {MouseEvent} event */
function pointAt({ clientX, clientY }) {
  if (!shown) return;
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const x = inside(((clientX - left) / width) * shown.width, shown.width);
  const y = inside(((clientY - top) / height) * shown.height, shown.height);
  probe = { x: shown.region[0] + x * shown.step, y: shown.region[1] + y * shown.step };
  tell();
}

/**
 * Moves the probe by so many pixels. At the edge of a zoomed view, the view follows.
 * @param {TexturePreview} preview
 * @param {number} dx
 * @param {number} dy
 */
function stepProbe(preview, dx, dy) {
  const { extent, region, step } = preview;
  probe = probe
    ? { x: inside(probe.x + dx * step, extent[0]), y: inside(probe.y + dy * step, extent[1]) }
    : { x: region[0], y: region[1] };
  if (!pixelOf(preview, probe)) adjust({ x: String(probe.x), y: String(probe.y) });
  tell();
}

canvas.addEventListener("pointermove", pointAt);
canvas.addEventListener("click", (event) => {
  pointAt(event);
  if (shown) zoomIn(shown, probe);
});
canvas.addEventListener("keydown", (event) => {
  if (!shown || event.ctrlKey || event.metaKey || event.altKey) return;
  const dx = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
  const dy = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
  const stride = event.shiftKey ? 10 : 1;
  if (dx || dy) stepProbe(shown, dx * stride, dy * stride);
  else if (event.key === "+" || event.key === "=") zoomIn(shown, probe);
  else if (event.key === "-") zoomOut(shown);
  else return;
  event.preventDefault();
});
byId("fit").addEventListener("click", () => {
  const [least, greatest] = fitted().map(float);
  adjust({ low: least, high: greatest, exposure: "" });
});
byId("zoom-in").addEventListener("click", () => shown && zoomIn(shown, centre(shown.extent)));
byId("zoom-out").addEventListener("click", () => shown && zoomOut(shown));
new ResizeObserver(() => repaint()).observe(canvas);
bind(typed("texel-x", HTMLInputElement), "x");
bind(typed("texel-y", HTMLInputElement), "y");
bind(typed("channel", HTMLSelectElement), "channel");
bind(typed("side", HTMLSelectElement), "side");
bind(low, "low");
bind(high, "high");
bind(typed("exposure", HTMLInputElement), "exposure", "0");
bind(typed("srgb", HTMLInputElement), "srgb");
bind(mip, "mip", "0");
bind(slice, "slice", "0");
