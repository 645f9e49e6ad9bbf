const MANIFEST = "compute-pack.json";

/**
 * Fetches a folder that `compute run --pack` wrote. Gives the bytes of each file, by its path.
 * @param {string} folder
 * @returns {Promise<Map<string, Uint8Array>>}
 */
export async function fetchPack(folder) {
  /** @type {(path: string) => Promise<[string, Uint8Array]>} */
  const load = async (path) => {
    const response = await fetch(`${folder}/${path.split("/").map(encodeURIComponent).join("/")}`);
    if (!response.ok) throw new Error(`${folder}/${path}: the server answered ${response.status}`);
    return [path, new Uint8Array(await response.arrayBuffer())];
  };
  const manifest = await load(MANIFEST);
  const { files } = JSON.parse(new TextDecoder().decode(manifest[1]));
  return new Map([manifest, ...(await Promise.all(files.map(load)))]);
}
