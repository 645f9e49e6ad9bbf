// The chosen key: its diagnosis, and the contents of what it names.

/** @import { BufferPreview, Diagnosis, Overview, Resource, TexturePreview } from "./types.js" */
import { PAGE, showBuffer } from "./buffer.js";
import { byId, h, patch, typed } from "./dom.js";
import { api, Feed } from "./feed.js";
import { bytes, count, shape, shortKey } from "./format.js";
import { adjust, bind, go, href, indexAt, place, toResource, toShader } from "./place.js";
import { showTexture } from "./texture.js";
import { faint, figure, keyLink, tag } from "./widgets.js";
import { region } from "./zoom.js";

const REASONS = new Map([
  ["replaced", "Its owner has that name under another serial."],
  ["nameUnused", "Its owner has resources, but none of that name."],
  ["ownerAbsent", "Nothing on the GPU has that owner."],
  ["unowned", "The key has no owner, and nothing is filed under it."],
  ["notPublished", "No frame has ended yet."],
]);

const input = typed("key", HTMLInputElement);

/** @type {Overview | undefined} */
let run;
let key = "";
let outdated = false;

/** @type {Feed<Diagnosis>} */
const diagnosis = new Feed(() => (key ? api("diagnose", { key }) : undefined), draw);
/** @type {Feed<BufferPreview | TexturePreview>} */
const preview = new Feed(previewAddress, draw);

/** @returns {Resource | undefined} */
function previewed() {
  const resource = diagnosis.data?.key === key ? diagnosis.data.resource : undefined;
  return resource?.kind === "sampler" ? undefined : resource;
}

function previewAddress() {
  const resource = previewed();
  if (!resource) return undefined;
  if (!resource.extent)
    return api("preview", { key, offset: indexAt("offset", 2 ** 32 - 1), count: PAGE });
  const side = place.side === "previous" ? "previous" : "current";
  const mip = indexAt("mip", (resource.mips ?? 1) - 1);
  // Layers are as many in every level.
  const axes = resource.kind === "texture3d" ? 3 : 2;
  const extent = resource.extent.map((size, i) => (i < axes ? Math.max(1, size >> mip) : size));
  return api("preview", {
    key,
    mip,
    slice: indexAt("slice", extent[2] - 1),
    side: resource.kind === "history" ? side : undefined,
    ...region(extent),
  });
}

/** @param {Overview} overview */
export function render(overview) {
  run = overview;
  if (key !== place.key) {
    key = input.value = place.key;
    outdated = true;
  }
  diagnosis.sync();
  draw();
}

export function poll() {
  void diagnosis.refresh();
  if (place.follow) void preview.refresh();
}

export function restart() {
  outdated = true;
}

function draw() {
  // Until the next diagnosis arrives the last one stays, so that stepping through rows does not flash.
  if (key && !diagnosis.current) return;
  const found = diagnosis.data?.key === key ? diagnosis.data : undefined;
  if (found?.resource && found.resource.key !== key) {
    // The key was spelt another way, and the inventory knows its row by the true one.
    if (place.key === key) adjust({ key: found.resource.key });
    return;
  }
  const hint =
    "Choose a resource to see its contents, or enter a key to learn why it names nothing.";
  patch(
    byId("diagnosis"),
    found ? describe(found) : h("p", { class: "empty" }, key ? diagnosis.error : hint),
  );

  const resource = previewed();
  if (outdated) void preview.refresh();
  outdated = !resource;
  preview.sync();
  const contents = resource && preview.data?.key === key ? preview.data : undefined;
  const error = preview.current && preview.error;
  // A refused page leaves the controls in place, to ask for another with.
  const kind = contents?.kind ?? (error && resource && place.offset && "buffer");
  byId("preview-bar").hidden = !resource;
  byId("buffer").hidden = kind !== "buffer";
  byId("texture").hidden = kind !== "texture";
  patch(
    byId("preview-status"),
    error
      ? h("span", { class: "bad" }, error)
      : faint(contents ? `as of frame ${count(contents.frame)}` : "reading…"),
  );
  if (kind === "buffer") showBuffer(contents?.kind === "buffer" ? contents : undefined);
  if (contents?.kind === "texture") showTexture(contents, resource?.kind === "history");
}

/** @param {Diagnosis} found */
function describe({ key, reason, resource, current }) {
  const owner = run?.shaders.find(({ guid }) => (current ?? key).startsWith(`${guid}::`));
  const search = href({ table: "", owner: "", filter: key });
  return [
    h(
      "div",
      { class: "title" },
      h("h2", {}, shortKey(key)),
      tag(reason, resource ? "ready" : "warn"),
      owner && h("a", { class: "key", href: href(toShader(owner.identity)) }, owner.identity),
    ),
    !resource && h("p", {}, REASONS.get(reason)),
    current && current !== key && h("p", {}, "The newest is ", keyLink(current), "."),
    reason === "unowned" && !current && h("a", { href: search }, "Search the inventory for it"),
    resource &&
      h(
        "dl",
        { class: "figures small" },
        figure("Kind", resource.kind),
        resource.extent && figure("Shape", shape(resource)),
        resource.mips !== undefined && figure("Levels", count(resource.mips)),
        figure("Size", bytes(resource.bytes), `${count(resource.bytes)} bytes`),
        figure("Frame", count(resource.createdFrame), "The frame that made it"),
        resource.usageNames.length > 0 && figure("Usage", resource.usageNames.join(", ")),
      ),
  ];
}

byId("diagnose").addEventListener("submit", (event) => {
  event.preventDefault();
  if (input.value === key) void diagnosis.refresh();
  else go(toResource(input.value));
});
byId("refresh").addEventListener("click", () => preview.refresh());
bind(typed("follow", HTMLInputElement), "follow");
