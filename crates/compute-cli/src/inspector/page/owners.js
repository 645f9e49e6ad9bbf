// A treemap of bytes by owner. A tile filters the inventory.

/** @import { Owner } from "./types.js" */
import { byId, h, patch } from "./dom.js";
import { bytes, counted } from "./format.js";
import { href, place } from "./place.js";

/** Stands in the address for the resources that no shader owns. No guid holds `::`. */
export const UNOWNED = "::";
const MOST_TILES = 40;

const map = byId("owners");

/** @param {{ guid?: string, identity?: string }} owner */
export function ownerName({ guid, identity }) {
  return identity ?? (guid && guid !== UNOWNED ? guid : "no owner");
}

/** @type {Map<string, number>} */
const hues = new Map();

/**
 * An owner's hue, for as long as the page is open. Steps of the golden angle keep them apart.
 * @param {string} name
 */
export function hueOf(name) {
  const hue = hues.get(name) ?? (250 + hues.size * 137.5) % 360;
  hues.set(name, hue);
  return hue;
}

/** @param {Owner[]} owners The largest first. */
export function showOwners(owners) {
  const holding = owners.filter((owner) => owner.bytes > 0);
  const total = holding.reduce((sum, owner) => sum + owner.bytes, 0);
  const shown = holding.slice(0, MOST_TILES);
  const rest = total - shown.reduce((sum, owner) => sum + owner.bytes, 0);
  const sizes = [...shown.map((owner) => owner.bytes), ...(rest > 0 ? [rest] : [])];
  const [width, height] = [map.clientWidth || 1, map.clientHeight || 1];

  const tiles = squarify(
    sizes.map((size) => (size / total) * width * height),
    width,
    height,
  ).map((box, i) => {
    const at = {
      "--x": box.x / width,
      "--y": box.y / height,
      "--w": box.w / width,
      "--h": box.h / height,
    };
    const owner = shown[i];
    const name = owner ? ownerName(owner) : `${holding.length - MOST_TILES} more`;
    const size = `${bytes(sizes[i])} · ${Math.round((sizes[i] / total) * 100)}%`;
    const label = box.w > 44 && box.h > 20 && [h("b", {}, name), box.h > 38 && h("span", {}, size)];
    if (!owner)
      return h("a", { ...at, href: href({ table: "owner" }), title: `${name}: ${size}` }, label);
    const guid = owner.guid ?? UNOWNED;
    return h(
      "a",
      {
        ...at,
        "--hue": hueOf(name),
        "data-key": guid,
        href: href({ table: "", owner: place.owner === guid ? "" : guid }),
        title: `${name}: ${size}, ${counted(owner.count, "resource")}`,
        "aria-current": place.owner === guid,
      },
      label,
    );
  });
  patch(map, tiles, tiles.length === 0 && h("p", { class: "empty" }, "Nothing is on the GPU."));
}

/**
 * Cuts a rectangle into boxes of these areas: strip by strip along its shorter side, each strip
 * taking boxes for as long as that makes them more square.
 * @param {number[]} areas
 * @param {number} w
 * @param {number} h
 */
function squarify(areas, w, h) {
  const boxes = [];
  let [x, y] = [0, 0];
  while (boxes.length < areas.length) {
    const side = Math.max(Math.min(w, h), 1e-6);
    /** @param {number[]} strip */
    const thickness = (strip) => strip.reduce((sum, area) => sum + area, 0) / side;
    /** @param {number[]} strip */
    const worst = (strip) => {
      const square = thickness(strip) ** 2;
      return Math.max(square / Math.min(...strip), Math.max(...strip) / square);
    };
    const [first, ...others] = areas.slice(boxes.length);
    const strip = [first];
    for (const area of others) {
      if (worst([...strip, area]) > worst(strip)) break;
      strip.push(area);
    }
    const [across, upright] = [thickness(strip), w >= h];
    let along = 0;
    for (const area of strip) {
      const length = area / across;
      boxes.push(
        upright
          ? { x, y: y + along, w: across, h: length }
          : { x: x + along, y, w: length, h: across },
      );
      along += length;
    }
    if (upright) [x, w] = [x + across, w - across];
    else [y, h] = [y + across, h - across];
  }
  return boxes;
}
