// The memory report's figures and tables.

/** @import { Child } from "./dom.js" */
/** @import { Groups, ReclaimableGroup, Report } from "./types.js" */
import { h } from "./dom.js";
import { bytes, count, range } from "./format.js";
import { UNOWNED } from "./owners.js";
import { href } from "./place.js";
import { faint, figure, keyLink, table } from "./widgets.js";

export const TABLES = new Map([
  ["owner", "By owner"],
  ["format", "By format"],
  ["reclaimable", "Reclaimable"],
]);

const REASONS = new Map([
  ["superseded", "not bound since a newer serial was made"],
  ["ownerGone", "its shader was released, or is gone"],
  ["neverUsed", "never bound, read or copied from"],
]);

const MOST_GROUPS = 500;

/** @param {Report} report */
export function reportFigures(report) {
  const reclaimable = h(
    "a",
    { href: href({ table: "reclaimable" }), class: report.reclaimableBytes > 0 && "caution" },
    bytes(report.reclaimableBytes),
  );
  return [
    figure(
      "Allocated",
      bytes(report.allocatedBytes),
      "Each allocation, and each overlap, counted once",
    ),
    figure("Live", bytes(report.liveBytes), "With append outputs counted up to their counts"),
    figure("Reclaimable", reclaimable, "What could be given back"),
  ];
}

/**
 * @param {string} name One of `TABLES`.
 * @param {Report} report
 * @param {(guid: string) => string} nameOf
 */
export function reportTable(name, report, nameOf) {
  if (name === "format")
    return groups("Format", report.byFormat, (format) => h("code", {}, format));
  if (name === "owner") {
    return groups("Owner", report.byOwner, (group) => {
      const owner = group === "unowned" ? UNOWNED : group;
      return h("a", { class: "key", href: href({ table: "", owner }) }, nameOf(owner));
    });
  }
  const listed = report.reclaimableGroups;
  if (listed.length === 0) return h("p", { class: "empty" }, "Nothing could be given back.");
  const more = listed.reduce((left, group) => left - group.count, report.reclaimableCount);
  const moreBytes = listed.reduce((left, group) => left - group.bytes, report.reclaimableBytes);
  return [
    table(
      ["Name", "Owner", ">Count", ">Size", "Growth", "Why"],
      listed.map((group) => reclaimableRow(group, nameOf)),
    ),
    more > 0 &&
      h("p", { class: "empty" }, `And ${count(more)} more, of ${bytes(moreBytes)} in all.`),
  ];
}

/**
 * @param {ReclaimableGroup} group
 * @param {(guid: string) => string} nameOf
 */
function reclaimableRow(group, nameOf) {
  const { owner = UNOWNED, name, reason, firstFrame, lastFrame, bytesPerFrame } = group;
  const members = href({ table: "", owner, filter: name.replace(/\*$/, "") });
  const growth = bytesPerFrame < 1 ? "under 1 B" : `+${bytes(Math.round(bytesPerFrame))}`;
  return {
    key: JSON.stringify([owner, name, reason]),
    cells: [
      group.count === 1 ? keyLink(group.newest) : h("a", { class: "key", href: members }, name),
      nameOf(owner),
      count(group.count),
      bytes(group.bytes),
      lastFrame > firstFrame && [
        h("span", { class: "caution" }, `${growth} a frame`),
        faint(` in frames ${range(firstFrame, lastFrame)}`),
      ],
      h("abbr", { title: REASONS.get(reason) }, reason),
    ],
  };
}

/**
 * @param {string} heading
 * @param {Groups} sums
 * @param {(name: string) => Child} label
 */
function groups(heading, sums, label) {
  const largest = Object.entries(sums).sort(([, a], [, b]) => b.nominalBytes - a.nominalBytes);
  const rows = largest.slice(0, MOST_GROUPS).map(([name, sum]) => ({
    key: name,
    cells: [
      label(name),
      count(sum.count),
      ...[sum.nominalBytes, sum.allocatedBytes, sum.liveBytes].map(bytes),
      h("span", { class: sum.reclaimableBytes ? "caution" : "faint" }, bytes(sum.reclaimableBytes)),
    ],
  }));
  return [
    table([heading, ">Count", ">Nominal", ">Allocated", ">Live", ">Reclaimable"], rows),
    largest.length > rows.length &&
      h("p", { class: "empty" }, `And ${count(largest.length - rows.length)} smaller.`),
  ];
}
