// One shader's heading and tables.

/** @import { Child } from "./dom.js" */
/** @import { Access, Failure, Message, Param, Shader, ShaderSummary, Target, Tuning, Usage } from "./types.js" */
import { h } from "./dom.js";
import { bytes, count, counted, fileName, range } from "./format.js";
import { currentLanes, defaultLanes, swatch, valueText } from "./param.js";
import { href, place } from "./place.js";
import { faint, faults, figure, keyLink, table, tag } from "./widgets.js";

/** How many rows a long table has until all are asked for. */
const FEW = 12;
/** A readme with more pieces than this is set as plain text. */
const MOST_PROSE_PARTS = 2000;

/**
 * @param {Shader} shader
 * @param {ShaderSummary} summary
 */
export function heading(shader, summary) {
  const owned = href({ view: "memory", table: "", filter: "", owner: shader.guid });
  return [
    h(
      "div",
      { class: "title" },
      h("h2", {}, shader.identity),
      tag(shader.state),
      summary.stale && tag("running the last good program", "warn"),
      h("span", { class: "guid" }, shader.guid),
    ),
    h(
      "dl",
      { class: "figures" },
      figure("Dispatches", count(shader.dispatches)),
      figure("Failures", faults(shader.failures)),
      figure("Memory", h("a", { href: owned }, bytes(summary.bytes))),
    ),
    shader.reason &&
      h("pre", { id: "reason", class: shader.state === "failed" && "error" }, shader.reason),
  ];
}

/**
 * @param {Shader} shader
 * @param {boolean} checked
 */
export function tables(shader, checked) {
  const { targets, lastFailures, bindings, params, variants, messages = [] } = shader;
  const unlisted = targets.reduce((left, { dispatches }) => left - dispatches, shader.dispatches);
  const earlier = lastFailures.reduce((left, { count }) => left - count, shader.failures);
  const failingFirst = targets.toSorted((a, b) => Number(a.ok) - Number(b.ok));
  return [
    section(
      "Targets",
      failingFirst,
      FEW,
      shader.dispatches
        ? "Their records were retired with their resources."
        : "Not dispatched yet.",
      ["Target", "Latest", ">Dispatches", ">Failures"],
      (target) => targetRow(target, shader),
      unlisted > 0 &&
        `And ${count(unlisted)} more ${unlisted === 1 ? "dispatch" : "dispatches"}, whose records are gone.`,
    ),
    lastFailures.length > 0 &&
      section(
        "Last failures",
        lastFailures.toReversed(),
        FEW,
        "",
        ["Target", ">In frames", ">Failures"],
        (failure) => failureRow(failure, shader),
        earlier > 0 && `And ${counted(earlier, "earlier failure")}.`,
      ),
    (checked || messages.length > 0) &&
      section(
        "Messages",
        messages.toReversed(),
        FEW,
        "Checked mode has reported nothing.",
        ["Kind", "At", "Invocation", "Text"],
        messageRow,
        shader.omittedMessages > 0 && `And ${count(shader.omittedMessages)} more, not kept.`,
      ),
    section(
      "Bindings",
      bindings,
      Infinity,
      "None.",
      [">#", "Name", "Kind and type", "Access", "Usage"],
      (binding) => ({
        key: binding.name,
        cells: [
          faint(String(binding.index)),
          code(binding.name),
          [binding.kind, binding.type && " ", h("code", { class: "wrapped faint" }, binding.type)],
          binding.access,
          usage(binding.usage),
        ],
      }),
    ),
    section(
      "Params",
      params,
      Infinity,
      "None.",
      ["Name", "Type", ">Default", ">Set to", "Usage"],
      paramRow,
    ),
    variants.length > 0 &&
      section("Variants", variants, FEW, "", ["Name", "State"], ({ name, state, reason }) => ({
        key: name,
        cells: [variantLink(name), tag(state)],
        note: reason && h("pre", { class: "error" }, reason),
      })),
    ...shader.tuning.map(tuningSection),
    shader.readme?.trim() &&
      h(
        "section",
        { "data-key": "Readme" },
        h("h3", {}, "Readme"),
        h("p", { class: "readme" }, prose(shader.readme.trim())),
      ),
  ];
}

/** @param {Tuning} tuning */
function tuningSection({ variant, passes, report }) {
  const title = variant ? `Tuning of ${variant}` : "Tuning";
  const passRows = passes.map(({ pass, applies, detail }) => ({
    key: pass,
    cells: [pass.replace("_", " "), applies ? tag("yes", "ready") : faint("no"), detail],
  }));
  const choiceRows = (report?.choices ?? []).map(({ ids, program, basis, times }, index) => {
    const time = times.find(([name]) => name === program)?.[1];
    return {
      key: String(index),
      cells: [ids?.map(count).join(" × ") ?? "indirect", program, basis, time?.toFixed(2)],
    };
  });
  const idle = report
    ? "No launch has been large enough for more than the passes for loops."
    : "Tuning is off here: the adapter is a CPU, the mode is checked, or the host says so.";
  return h(
    "section",
    { "data-key": title },
    h("h3", {}, title),
    table(["Pass", "Applies", "Detail"], passRows),
    choiceRows.length
      ? table(["Launches of", "Run on", "Chosen", ">Time over plain"], choiceRows)
      : h("p", { class: "more faint" }, idle),
    report?.failure && h("pre", { class: "error" }, report.failure),
  );
}

/**
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {number} most
 * @param {string} none
 * @param {string[]} headings
 * @param {(item: T) => import("./widgets.js").Row} row
 * @param {string | false} [omitted] Says what the server has left out.
 */
function section(title, items, most, none, headings, row, omitted) {
  const all = place.all === title;
  return h(
    "section",
    { "data-key": title },
    h("h3", {}, title, items.length > 0 && faint(count(items.length))),
    items.length
      ? table(headings, (all ? items : items.slice(0, most)).map(row))
      : h("p", { class: "faint" }, none),
    items.length > most &&
      h(
        "a",
        { class: "more", href: href({ all: all ? "" : title }) },
        all ? "Show fewer" : `Show all ${count(items.length)}`,
      ),
    items.length > 0 && omitted && h("p", { class: "more faint" }, omitted),
  );
}

/**
 * @param {Target} target
 * @param {Shader} shader
 */
function targetRow({ target, ok, stale, dispatches, failures, lastError }, shader) {
  const old = shader.lastFailures.findLast(
    (it) => it.target === target && it.reason === lastError,
  )?.old;
  return {
    key: target,
    cells: [
      targetLinks(target, shader),
      !ok ? tag("failed") : stale ? tag("stale", "warn") : tag("ran", "ready"),
      count(dispatches),
      faults(failures),
    ],
    note:
      lastError &&
      h(
        "pre",
        { class: ok || old ? "past" : "error" },
        old && [oldTag(), " "],
        ok && faint("Last error: "),
        lastError,
      ),
  };
}

/**
 * @param {Failure} failure
 * @param {Shader} shader
 */
function failureRow({ target, reason, count: times, firstFrame, lastFrame, old }, shader) {
  return {
    key: `${firstFrame} ${target}`,
    cells: [targetLinks(target, shader), range(firstFrame, lastFrame), faults(times)],
    note: h("pre", { class: "past" }, old && [oldTag(), " "], reason),
  };
}

function oldTag() {
  const title = "From before the latest edit, so its line may have moved";
  return h("span", { class: "tag warn", title }, "old");
}

/**
 * @param {string} target
 * @param {Shader} shader
 */
function targetLinks(target, { variants }) {
  const isVariant = variants.some(({ name }) => name === target);
  const links = isVariant ? variantLink(target) : keysOf(target).map(keyLink);
  return h("span", { class: "keys" }, target ? links : faint("none"));
}

/**
 * A target joins keys with commas, and a name may hold one. An owned key runs up to its serial.
 * @param {string} target
 */
function keysOf(target) {
  return target.match(/[^,]+?::(?:(?!,[^,]+::).)*?#\d+(?=,|$)|[^,]+/gs) ?? [];
}

/** @param {string} variant */
function variantLink(variant) {
  return h(
    "a",
    { class: "key", href: href({ variant, file: "generated.wgsl", line: "" }) },
    variant,
  );
}

/** @param {Message} message */
function messageRow(message) {
  const { kind, file, line, invocation, text, other, count: times, old } = message;
  const places = other ? [message, other] : [message];
  return {
    key: `${file}:${line} ${invocation} ${other?.line}`,
    cells: [
      tag(kind, kind === "print" || old ? "absent" : "failed"),
      places.map((place) => h("div", { class: "unbroken" }, lineLink(place, old))),
      places.map((place) =>
        h("div", {}, h("code", { class: "unbroken" }, place.invocation.join(", "))),
      ),
      h("code", { class: "wrapped" }, times ? `${text} (${count(times)} times)` : text),
    ],
  };
}

/**
 * A link to a line, or only its name if the file has been edited since.
 * @param {Access} place
 * @param {boolean | undefined} old
 */
function lineLink({ file, line }, old) {
  const at = `${fileName(file)}:${line}`;
  return old
    ? [h("code", { class: "faint", title: file }, at), " ", oldTag()]
    : h("a", { class: "key", href: href({ file, line: String(line) }), title: file }, at);
}

/** @param {Usage | undefined} use */
function usage(use) {
  if (!use) return faint("–");
  if (!use.used) return tag("unused", "warn");
  return [use.read && "read", use.written && "written"].filter(Boolean).join(", ") || "used";
}

/**
 * Text with what is between backticks set as code.
 * @param {string} text
 */
function prose(text) {
  const parts = text.split(/`([^`\n]+)`/);
  return parts.length > MOST_PROSE_PARTS
    ? text
    : parts.map((part, i) => (i % 2 ? code(part) : part));
}

/** @param {Child} text */
function code(text) {
  return h("code", {}, text);
}

/** @param {Param} param */
function paramRow(param) {
  const { name, type, used } = param;
  const [initial, current] = [defaultLanes(param), currentLanes(param)];
  const [initialText, text] = [valueText(type, initial), valueText(type, current)];
  return {
    key: name,
    cells: [
      code(name),
      [type, param.range && faint(` ${param.range.join(" to ")}`)],
      h("span", { class: "value faint" }, swatch(type, initial), initialText),
      h(
        "span",
        { class: text === initialText ? "value" : "value changed" },
        swatch(type, current),
        text,
      ),
      used === undefined ? faint("–") : used ? "used" : tag("unused", "warn"),
    ],
  };
}
