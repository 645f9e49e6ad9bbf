// The source pane: a tab for each of a shader's files, and the chosen one's text.

/** @import { Shader, SourceFile, Sources } from "./types.js" */
import { byId, dataAt, h, patch } from "./dom.js";
import { editorChoice, editorLink } from "./editor.js";
import { api, Feed } from "./feed.js";
import { fileName } from "./format.js";
import { Listing } from "./listing.js";
import { adjust, href, indexAt, place } from "./place.js";
import { Scroller } from "./scroller.js";
import { faint, tab, tag } from "./widgets.js";

const ROW_HEIGHT = 18;
const CHARACTER_WIDTH = 7.4;
/** A file within both is in the document whole, so the browser can search and copy it. */
const SMALL = { rows: 2000, characters: 100_000 };

const code = byId("code");
const scroller = new Scroller(
  code,
  ROW_HEIGHT,
  (row) => listing?.draw(row, chosenLine()) ?? h("div"),
);

/** @type {Shader | undefined} */
let shader;
/** @type {Listing | undefined} */
let listing;
/** What was last drawn, so that only a real change moves the text. */
let drawn = { subject: "", name: "", marks: "", line: 0 };
/** The marks of all the files that were last drawn, by `marksOf`. */
let knownMarks = new Set(marksOf([]));
let outdated = false;

/** @type {Feed<Sources>} */
const sources = new Feed(
  () => shader && api("sources", { identity: shader.identity, variant: variant() }),
  draw,
);

function variant() {
  return shader?.variants.find(({ name }) => name === place.variant)?.name;
}

function chosenLine() {
  return indexAt("line", Number.MAX_SAFE_INTEGER);
}

/** @param {Shader} current */
export function render(current) {
  outdated ||= current.revision !== shader?.revision;
  const polled = current !== shader;
  shader = current;
  const behind = sources.error !== "" || sources.data?.revision !== shader.revision;
  if (outdated || (polled && behind)) void sources.refresh();
  outdated = false;
  sources.sync();
  draw();
}

/** Another run counts its revisions from the start. */
export function restart() {
  outdated = true;
}

/** @param {SourceFile[]} files */
function marksOf(files) {
  return files.flatMap(({ name, marks }) => marks.map((mark) => JSON.stringify([name, mark])));
}

/**
 * The file to turn to if the errors have changed: the author's with a new error, or else one with any.
 * @param {SourceFile[]} files
 */
function newlyAtFault(files) {
  const fresh = files.filter((file) => marksOf([file]).some((mark) => !knownMarks.has(mark)));
  if (fresh.length === 0 && new Set(marksOf(files)).size === knownMarks.size) return undefined;
  return (
    fresh.find(({ role }) => role !== "generated") ?? files.find(({ marks }) => marks.length > 0)
  );
}

/**
 * The file that the address names, or else one with an error, or else the one on view.
 * @param {SourceFile[]} files
 * @param {string} subject
 * @returns {SourceFile | undefined}
 */
function choose(files, subject) {
  const wanted = place.file;
  return (
    files.find(({ name }) => name === wanted) ??
    files.find(({ marks }) => marks.length > 0) ??
    files.find(({ name }) => subject === drawn.subject && name === drawn.name) ??
    files[0]
  );
}

function draw() {
  if (!sources.current || !code.clientHeight) return;
  const subject = JSON.stringify([shader?.identity, variant()]);
  const usable = !sources.error || subject === drawn.subject;
  const files = (usable && sources.data?.files) || [];
  const atFault = subject === drawn.subject && newlyAtFault(files);
  knownMarks = new Set(marksOf(files));
  if (atFault) {
    // The error wins over the file, the line and the position that were chosen before it.
    adjust({ file: atFault.name, line: "", top: "" });
  }
  const file = choose(files, subject);
  drawBar(files, file);

  const now = {
    subject,
    name: file?.name ?? "",
    marks: JSON.stringify(file?.marks),
    line: chosenLine(),
  };
  if (file === listing?.file && now.line === drawn.line) return;
  if (file !== listing?.file) {
    listing =
      file && new Listing(file, Math.max(30, Math.floor(code.clientWidth / CHARACTER_WIDTH) - 12));
  }
  const opened = now.subject !== drawn.subject || now.name !== drawn.name;
  if (opened) code.scrollTo(0, 0);
  const rows = listing?.rows ?? 0;
  code.style.setProperty("--digits", String(Math.max(3, String(rows).length)));
  scroller.show(rows, rows <= SMALL.rows && (file?.text.length ?? 0) <= SMALL.characters);

  const error = file?.marks[0]?.line;
  const line = opened
    ? now.line || error
    : now.marks !== drawn.marks
      ? error
      : now.line !== drawn.line && now.line;
  if (place.top && place.file === now.name && (opened || now.line !== drawn.line)) {
    scroller.top = indexAt("top", rows);
  } else if (listing && line) {
    // The line below too, where its message starts.
    scroller.reveal(listing.rowOf(line) + 1, 0.4);
    scroller.reveal(listing.rowOf(line), 0.4);
  }
  drawn = now;
}

/**
 * @param {SourceFile[]} files
 * @param {SourceFile | undefined} file
 */
function drawBar(files, file) {
  const name = variant();
  patch(
    byId("source-tabs"),
    name !== undefined &&
      h("a", { class: "chip", href: href({ variant: "" }), title: "Leave this variant" }, name),
    files.map((each) =>
      tab(
        { file: each.name, line: "" },
        each === file,
        h("span", { title: each.name }, fileName(each.name)),
        each.marks.length > 0 && tag(String(each.marks.length), "failed"),
      ),
    ),
    !file && faint(sources.error || "This shader has no source to show."),
  );
  const line = chosenLine() || (file?.marks[0]?.line ?? 1);
  const column = file?.marks.find((mark) => mark.line === line)?.column ?? 1;
  patch(
    byId("source-actions"),
    file?.path &&
      h(
        "a",
        { id: "open", href: editorLink(file.path, line, column), title: file.path },
        `Open line ${line} in`,
      ),
  );
  patch(byId("source-name"), file?.name);
  editorChoice.hidden = !file?.path;
}

code.addEventListener("click", (event) => {
  const line = dataAt(event, "line");
  if (line) adjust({ file: listing?.file.name ?? "", line: line === place.line ? "" : line });
});
scroller.onRest((row) => {
  const top = row ? String(row) : "";
  const isChosen = shader?.identity === place.shader && sources.current;
  if (listing && isChosen && top !== place.top) adjust({ file: listing.file.name, top });
});
editorChoice.addEventListener("change", draw);
