// A file as rows: its numbered lines, and under a marked line the message.

/** @import { Mark, SourceFile } from "./types.js" */
import { h } from "./dom.js";
import { count } from "./format.js";
import { commentDepths, tokens } from "./syntax.js";

/** A longer line is cut, since laying out megabytes would stop the page. */
const MOST_COLUMNS = 1000;
const MOST_NOTE_ROWS = 12;

export class Listing {
  #lines;
  #depths;
  /** @type {"wgsl" | "yaml"} */
  #language;
  /** @type {Map<number, Mark>} */
  #marks = new Map();
  /** @type {{ row: number, text: string }[]} */
  #notes = [];

  /**
   * @param {SourceFile} file
   * @param {number} columns Where messages wrap.
   */
  constructor(file, columns) {
    this.file = file;
    this.#language = file.role === "bindings" ? "yaml" : "wgsl";
    this.#lines = file.text.split(/\r?\n/);
    // An error may be at the very end, past the last line break.
    const endIsMarked = file.marks.some(({ line }) => line >= this.#lines.length);
    if (this.#lines.at(-1) === "" && !endIsMarked) this.#lines.pop();
    this.#depths = this.#language === "wgsl" ? commentDepths(this.#lines) : [];

    const wrap = new RegExp(`.{1,${columns}}(?: |$)|.{1,${columns}}`, "gmu");
    for (const mark of file.marks.toSorted((a, b) => a.line - b.line)) {
      const line = Math.max(1, Math.min(mark.line, this.#lines.length));
      if (!this.#marks.has(line)) this.#marks.set(line, mark);
      const rows = mark.message.match(wrap) ?? [];
      for (const text of rows.length > MOST_NOTE_ROWS
        ? [...rows.slice(0, MOST_NOTE_ROWS), "…"]
        : rows) {
        this.#notes.push({ row: line + this.#notes.length, text });
      }
    }
  }

  get rows() {
    return this.#lines.length + this.#notes.length;
  }

  /** @param {number} line From 1. */
  rowOf(line) {
    return line - 1 + this.#notes.filter((note, i) => note.row - i < line).length;
  }

  /**
   * @param {number} row
   * @param {number} chosenLine
   */
  draw(row, chosenLine) {
    const above = this.#notes.findLastIndex((note) => note.row <= row);
    const note = this.#notes[above];
    if (note?.row === row)
      return h("div", { "data-key": `note ${above}`, class: "message" }, note.text);

    const line = row - above;
    const mark = this.#marks.get(line);
    return h(
      "div",
      {
        "data-key": line,
        class: `line${mark ? " marked" : ""}${line === chosenLine ? " chosen" : ""}`,
      },
      h("span", { class: "gutter", "data-line": line }),
      this.#coloured(line, mark),
    );
  }

  /**
   * @param {number} line
   * @param {Mark | undefined} mark
   */
  #coloured(line, mark) {
    const whole = this.#lines[line - 1];
    const start = mark ? advance(whole, 0, mark.column - 1) : 0;
    const end = mark ? advance(whole, start, Math.max(1, mark.length)) : 0;
    const from = start < MOST_COLUMNS - 40 ? 0 : start - 40;
    const text = whole.slice(from, from + MOST_COLUMNS);
    const found = tokens(text, this.#language, this.#depths[line - 1] ?? 0);

    /** @type {(low: number, high: number) => (Node | string)[]} */
    const spans = (low, high) => {
      const pieces = [];
      for (const token of found) {
        const [a, b] = [Math.max(token.start, low), Math.min(token.end, high)];
        if (a >= b) continue;
        pieces.push(text.slice(low, a), h("span", { class: token.kind }, text.slice(a, b)));
        low = b;
      }
      return [...pieces, text.slice(low, high)];
    };
    return [
      cut(from),
      spans(0, start - from),
      mark && h("mark", {}, spans(start - from, end - from)),
      spans(end - from, text.length),
      cut(whole.length - from - text.length),
    ];
  }
}

/** @param {number} characters */
function cut(characters) {
  return characters > 0 && h("span", { class: "cut" }, `${count(characters)} more characters`);
}

/**
 * The index that lies so many characters on. Columns count characters, and strings UTF-16 units.
 * @param {string} text
 * @param {number} index
 * @param {number} characters
 */
function advance(text, index, characters) {
  for (; characters > 0 && index < text.length; characters--) {
    index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  }
  return index;
}
