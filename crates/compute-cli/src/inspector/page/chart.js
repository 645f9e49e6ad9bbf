// A shader's GPU time over recent frames, one bar for each.

/** @import { Timing } from "./types.js" */
import { byId, h, patch, svg } from "./dom.js";
import { count, duration } from "./format.js";
import { faint } from "./widgets.js";

const LEAST_SLOTS = 60;
const section = byId("timing");

/** @type {Timing[]} */
let timings = [];
/**
 * How far across the chart the pointer is, from 0 to 1.
 * @type {number | undefined}
 */
let pointer;

/** @param {Timing[]} recent The oldest first. */
export function showTimings(recent) {
  timings = recent;
  const latest = timings.at(-1);
  if (!latest) {
    patch(section, h("h3", {}, "GPU time"), h("p", { class: "faint" }, "No frame has been timed."));
    return;
  }
  const sorted = timings.map(({ ms }) => ms).sort((a, b) => a - b);
  const [median, most] = [sorted[sorted.length >> 1], sorted[sorted.length - 1]];
  // A first dispatch can take a hundred times as long, and would flatten the rest.
  const top = roundUp(Math.min(most, 2 * sorted[Math.floor((sorted.length - 1) * 0.95)]));
  const slots = Math.max(LEAST_SLOTS, timings.length);
  const start = slots - timings.length;
  const at = pointer === undefined ? -1 : Math.floor(pointer * slots) - start;
  const picked = timings[at] ?? latest;

  /** @type {(timing: Timing, i: number) => string} */
  const bar = ({ ms }, i) =>
    `M${start + i} 1h${slots > 120 ? 1 : 0.8}v${-Math.min(1, ms / top).toFixed(4)}H${start + i}z`;
  /** @type {(label: string, ms: number) => HTMLElement} */
  const statistic = (label, ms) => h("span", {}, faint(`${label} `), duration(ms));
  patch(
    section,
    h(
      "h3",
      {},
      "GPU time",
      h("span", { class: "summary" }, statistic("median", median), statistic("max", most)),
    ),
    h(
      "div",
      { class: "chart" },
      svg(
        "svg",
        {
          viewBox: `0 0 ${slots} 1`,
          preserveAspectRatio: "none",
          role: "img",
          "aria-label": `GPU time of ${timings.length} frames`,
        },
        svg("path", { class: "bars", d: timings.map(bar).join("") }),
        svg("path", {
          class: "clipped",
          d: timings.map((timing, i) => (timing.ms > top ? bar(timing, i) : "")).join(""),
        }),
        timings[at] && svg("path", { class: "picked", d: bar(picked, at) }),
      ),
      h("span", { class: "axis" }, h("span", {}, duration(top)), h("span", {}, "0")),
    ),
    h(
      "p",
      { class: "summary" },
      h("span", {}, faint("frame "), count(picked.frame)),
      h("span", {}, duration(picked.ms)),
      h(
        "span",
        {},
        count(picked.dispatches),
        faint(picked.dispatches === 1 ? " dispatch" : " dispatches"),
      ),
    ),
  );
}

/**
 * The next round number, so that the scale holds still while the times wander.
 * @param {number} ms
 */
function roundUp(ms) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(ms, 0.001)));
  return decade * ([1, 2, 3, 5].find((factor) => factor * decade >= ms) ?? 10);
}

section.addEventListener("pointermove", (event) => {
  const box = section.querySelector("svg")?.getBoundingClientRect();
  pointer = box && (event.clientX - box.left) / box.width;
  showTimings(timings);
});
section.addEventListener("pointerleave", () => {
  pointer = undefined;
  showTimings(timings);
});
