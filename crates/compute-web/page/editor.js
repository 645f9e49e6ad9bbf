// A text area over a coloured copy of its text. Nothing here is ever parsed as markup.

const TOKENS = new RegExp(
  [
    /(?<comment>\/\/.*)/,
    /(?<attribute>[@#]\w+)/,
    /\b(?<keyword>fn|let|var|const|struct|if|else|for|while|loop|switch|case|break|continue|return)\b/,
    /\b(?<type>vec[234]\w?|mat[234]x[234]\w?|[fiu]32|f16|bool|array|atomic)\b/,
    /\b(?<number>\d[\w.]*)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** @param {string} text */
function colouredLine(text) {
  const line = document.createElement("li");
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    const token = document.createElement("span");
    token.className = Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0] ?? "";
    token.textContent = match[0];
    line.append(text.slice(end, match.index), token);
    end = match.index + match[0].length;
  }
  line.append(text.slice(end));
  return line;
}

export class Editor {
  /**
   * @param {HTMLTextAreaElement} area
   * @param {HTMLElement} copy
   */
  constructor(area, copy) {
    this.area = area;
    this.copy = copy;
    area.addEventListener("input", () => this.colour());
  }

  /** @param {string} text */
  setText(text) {
    this.area.value = text;
    this.area.disabled = false;
    this.colour();
  }

  /** Marks these lines, which count from 1, and no others. @param {number[]} lines */
  mark(lines) {
    [...this.copy.children].forEach((line, index) =>
      line.classList.toggle("mistake", lines.includes(index + 1)),
    );
  }

  /** Scrolls to the first marked line. */
  reveal() {
    this.copy.querySelector(".mistake")?.scrollIntoView({ block: "center", inline: "start" });
  }

  colour() {
    const lines = document.createDocumentFragment();
    for (const text of this.area.value.split("\n")) lines.append(colouredLine(text));
    this.copy.replaceChildren(lines);
  }
}
