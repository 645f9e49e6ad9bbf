// Scrolls through any number of equally high rows, with only those near the view in the document.

import { h, patch } from "./dom.js";

/** Browsers cap an element's height. Past this, a pixel of scrolling moves more than a pixel. */
const MOST_PIXELS = 8_000_000;
/** Rows come and go this many at a time, so most scroll events change nothing. */
const BLOCK = 16;
/** Scrolling has ended after this long. */
const REST_MS = 150;

export class Scroller {
  /** The rows in the document: from `first` up to `end`. */
  first = 0;
  end = 0;

  #viewport;
  #height;
  #draw;
  #rows = h("div", { class: "scroller-rows" });
  #extent = h("div", { class: "scroller-extent" }, this.#rows);
  #count = 0;
  #whole = false;

  /**
   * @param {HTMLElement} viewport
   * @param {number} height Of a row, in pixels. Styles read it as `--row`.
   * @param {(row: number) => Element} draw
   * @param {() => void} [onScroll] Called when other rows have come into the document.
   */
  constructor(viewport, height, draw, onScroll) {
    this.#viewport = viewport;
    this.#height = height;
    this.#draw = draw;
    viewport.style.setProperty("--row", `${height}px`);
    viewport.append(this.#extent);
    const follow = () => {
      if (!this.#place()) return;
      this.#redraw();
      onScroll?.();
    };
    viewport.addEventListener("scroll", follow, { passive: true });
    new ResizeObserver(follow).observe(viewport);
  }

  /** How many rows fit in the view. */
  get page() {
    return Math.floor(this.#viewport.clientHeight / this.#height);
  }

  /** The row at the top of the view. */
  get top() {
    return Math.round((this.#viewport.scrollTop * this.#pace()) / this.#height);
  }

  set top(row) {
    if (row === this.top) return;
    this.#viewport.scrollTop = (row * this.#height) / this.#pace();
    if (this.#place()) this.#redraw();
  }

  /**
   * Tells `listener` the top row when scrolling ends, or sooner if the user may be about to leave.
   * @param {(row: number) => void} listener
   */
  onRest(listener) {
    let timer = 0;
    const cancel = () => {
      clearTimeout(timer);
      timer = 0;
    };
    const tell = () => {
      if (!timer) return;
      cancel();
      if (this.#viewport.clientHeight) listener(this.top);
    };
    const wait = () => {
      cancel();
      timer = setTimeout(tell, REST_MS);
    };
    this.#viewport.addEventListener("scroll", wait, { passive: true });
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, tell, { capture: true });
    addEventListener("hashchange", cancel);
  }

  /**
   * Draws the rows again.
   * @param {number} count
   * @param {boolean} [whole] Keeps every row in the document, for the browser's own search.
   */
  show(count, whole = false) {
    this.#count = count;
    this.#whole = whole;
    this.#extent.style.height = `${Math.min(count * this.#height, MOST_PIXELS)}px`;
    this.#place();
    this.#redraw();
  }

  /**
   * Scrolls to a row, unless it is in view.
   * @param {number} row
   * @param {number} [share] How far down the view to put it. By default, at the nearer edge.
   */
  reveal(row, share) {
    const room = this.#viewport.clientHeight - this.#height;
    const y = row * this.#height - this.#viewport.scrollTop * this.#pace();
    if (y >= 0 && y <= room) return;
    const top = row * this.#height - room * (share ?? (y < 0 ? 0 : 1));
    this.#viewport.scrollTop = top / this.#pace();
  }

  /** Pixels of rows for each pixel of scrolling. */
  #pace() {
    const view = this.#viewport.clientHeight;
    return Math.max(1, (this.#count * this.#height - view) / (MOST_PIXELS - view));
  }

  /** Chooses and positions the rows, and says whether they are others than before. */
  #place() {
    const { scrollTop } = this.#viewport;
    const top = scrollTop * this.#pace();
    const block = Math.floor(top / this.#height / BLOCK);
    const first = this.#whole ? 0 : Math.max(0, block - 1) * BLOCK;
    const end = Math.min(this.#count, this.#whole ? Infinity : (block + 3) * BLOCK + this.page);
    this.#rows.style.top = `${first * this.#height - top + scrollTop}px`;
    const moved = first !== this.first || end !== this.end;
    [this.first, this.end] = [first, end];
    return moved;
  }

  #redraw() {
    const length = Math.max(0, this.end - this.first);
    patch(
      this.#rows,
      Array.from({ length }, (_, i) => this.#draw(this.first + i)),
    );
  }
}
