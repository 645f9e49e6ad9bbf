// The Shaders view: the list, and the shader chosen from it.

/** @import { Overview, Shader, ShaderSummary } from "./types.js" */
import { showTimings } from "./chart.js";
import { byId, h, patch, typed } from "./dom.js";
import { api, Feed } from "./feed.js";
import { brief, counted, duration } from "./format.js";
import { adjust, bind, href, place, toShader } from "./place.js";
import { heading, tables } from "./shader-facts.js";
import * as source from "./source.js";
import { tag } from "./widgets.js";

const BUILT_IN = /^@builtin::/;

const list = byId("shader-list");
const filter = typed("shader-filter", HTMLInputElement);

/** @type {Overview | undefined} */
let run;
/** @type {ShaderSummary[]} */
let listed = [];
let shown = "";

/** @type {Feed<Shader>} */
const detail = new Feed(
  () => (chosen() ? api("shader", { identity: place.shader }) : undefined),
  renderDetail,
);

function chosen() {
  return run?.shaders.find(({ identity }) => identity === place.shader);
}

/** @param {ShaderSummary} shader */
export function isFailing(shader) {
  return shader.state === "failed" || shader.failingTargets > 0;
}

/** @param {ShaderSummary} shader */
function isBuiltIn(shader) {
  return shader.internal || BUILT_IN.test(shader.identity);
}

/** @param {Overview} overview */
export function render(overview) {
  run = overview;
  const first =
    run.shaders.find(isFailing) ??
    run.shaders.find((shader) => shader.failures > 0) ??
    run.shaders.find((shader) => shader.dispatches && !isBuiltIn(shader)) ??
    run.shaders.find((shader) => !isBuiltIn(shader)) ??
    run.shaders[0];
  if (!place.shader && first) {
    adjust({ shader: first.identity });
    return;
  }
  renderList(run.shaders);
  detail.sync();
  renderDetail();
}

export function poll() {
  void detail.refresh();
}

export const { restart } = source;

export function focusFilter() {
  filter.select();
  filter.focus();
}

/** @param {ShaderSummary[]} shaders */
function renderList(shaders) {
  const words = place.find.toLowerCase().split(/\s+/);
  const matching = shaders.filter((shader) => {
    const text = `${shader.identity} ${shader.state} ${isFailing(shader) ? "failing" : ""}`;
    return words.every((word) => text.toLowerCase().includes(word) || word === shader.guid);
  });
  const own = matching.filter((shader) => !isBuiltIn(shader));
  const builtIn = matching.filter(isBuiltIn);
  listed = [...own, ...builtIn];

  const slowest = shaders.reduce((most, shader) => Math.max(most, shader.gpuMs ?? 0), 0);
  const tabStop = listed.find((shader) => shader === chosen()) ?? listed[0];
  /** @param {ShaderSummary} shader */
  const row = (shader) =>
    h(
      "a",
      {
        "data-key": shader.identity,
        class: shader.state,
        href: href(toShader(shader.identity)),
        title: `${shader.identity}: ${shader.state}, ${counted(shader.failures, "failure")}`,
        tabindex: shader === tabStop ? 0 : -1,
        "aria-current": shader.identity === place.shader,
        "--share": slowest && (shader.gpuMs ?? 0) / slowest,
      },
      h("span", { class: "dot", role: "img", "aria-label": shader.state }),
      h("span", { class: "name" }, shader.identity.replace(BUILT_IN, "")),

      shader.failures > 0 &&
        tag(`${brief(shader.failures)} ✕`, shader.failingTargets ? "failed" : "absent"),
      shader.gpuMs !== undefined && h("span", { class: "time" }, duration(shader.gpuMs)),
    );
  patch(
    list,
    own.map(row),
    builtIn.length > 0 && h("h3", {}, "Built in"),
    builtIn.map(row),
    listed.length === 0 && h("p", { class: "empty" }, "No shader matches."),
  );
}

function renderDetail() {
  const summary = chosen();
  // Until the next shader arrives the last one stays, so that stepping through the list does not flash.
  if (summary && !detail.current && !byId("shader").hidden) return;
  const shader = detail.data?.identity === summary?.identity ? detail.data : undefined;
  byId("shader").hidden = !shader;
  byId("no-shader").hidden = Boolean(shader);
  if (!summary || !shader) {
    const missing = place.shader
      ? `This run has no shader called ${place.shader}.`
      : "This run has no shaders.";
    patch(byId("no-shader"), summary ? detail.error : missing);
    return;
  }
  if (shown !== shader.identity) byId("shader-facts").scrollTop = 0;
  shown = shader.identity;
  patch(byId("shader-head"), heading(shader, summary));
  showTimings(shader.timings);
  patch(byId("shader-tables"), tables(shader, run?.checked ?? false));
  source.render(shader);
}

byId("shader-picker").addEventListener("keydown", (event) => {
  const at = listed.findIndex(({ identity }) => identity === place.shader);
  const steps = new Map(
    event.target === filter
      ? [
          ["ArrowDown", 0],
          ["Enter", 0],
        ]
      : [
          ["ArrowDown", at + 1],
          ["ArrowUp", at - 1],
          ["Home", 0],
          ["End", listed.length - 1],
        ],
  );
  const next = listed[steps.get(event.key) ?? -1];
  if (!next) return;
  event.preventDefault();
  adjust(toShader(next.identity));
  list.querySelectorAll("a")[listed.indexOf(next)].focus();
});
bind(filter, "find");
