// Links that open a file in the user's editor.

import { h, typed } from "./dom.js";

/** @typedef {(path: string, line: number, column: number) => string} Scheme */

/** @type {(name: string) => Scheme} */
const fileScheme = (name) => (path, line, column) => `${name}://file${path}:${line}:${column}`;

/** @type {Map<string, { label: string, link: Scheme }>} */
const EDITORS = new Map([
  ["vscode", { label: "VS Code", link: fileScheme("vscode") }],
  ["vscodium", { label: "VSCodium", link: fileScheme("vscodium") }],
  ["cursor", { label: "Cursor", link: fileScheme("cursor") }],
  ["zed", { label: "Zed", link: fileScheme("zed") }],
  [
    "idea",
    {
      label: "IntelliJ",
      link: (path, line, column) => `idea://open?file=${path}&line=${line}&column=${column}`,
    },
  ],
  [
    "subl",
    {
      label: "Sublime",
      link: (path, line, column) => `subl://open?url=file://${path}&line=${line}&column=${column}`,
    },
  ],
]);

// A cookie, because local storage is kept by port, and each run may have another.
const COOKIE = "compute-inspector-editor";
const YEAR = 365 * 24 * 60 * 60;

export const editorChoice = typed("editor", HTMLSelectElement);

for (const [value, { label }] of EDITORS) editorChoice.append(h("option", { value }, label));
const remembered = document.cookie.match(`(?:^|; )${COOKIE}=(\\w+)`)?.[1] ?? "";
if (EDITORS.has(remembered)) editorChoice.value = remembered;
editorChoice.addEventListener("change", () => {
  document.cookie = `${COOKIE}=${editorChoice.value}; max-age=${YEAR}; samesite=strict`;
});

/**
 * @param {string} path An absolute path, of Unix or Windows.
 * @param {number} line
 * @param {number} column
 */
export function editorLink(path, line, column) {
  const windows = /^(?:\\\\\?\\)?([A-Za-z]:)\\(.*)$/s.exec(path);
  const parts = windows ? windows[2].split("\\") : path.replace(/^\//, "").split("/");
  const encoded = `${windows ? `/${windows[1]}` : ""}/${parts.map(encodeURIComponent).join("/")}`;
  return EDITORS.get(editorChoice.value)?.link(encoded, line, column);
}
