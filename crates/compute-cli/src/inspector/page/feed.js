// Asks the server for a document, one request at a time, and keeps the latest answer.

const PATIENCE_MS = 15_000;

/**
 * @param {string} route
 * @param {Record<string, string | number | undefined>} [query] An undefined value is left out.
 */
export function api(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `/api/${route}?${search}` : `/api/${route}`;
}

/** @template T */
export class Feed {
  /**
   * The latest answer, which is kept while another is on its way and when the run ends.
   * @type {T | undefined}
   */
  data;
  /** Why the latest request gave nothing. */
  error = "";
  /** Whether that was because nothing listens any more. */
  unreachable = false;

  #address;
  #onAnswer;
  /** @type {string | undefined} */
  #answered;
  /** @type {Promise<void> | undefined} */
  #asking;
  #askedAt = -Infinity;

  /**
   * @param {() => string | undefined} address What to ask for now, if anything.
   * @param {() => void} onAnswer
   */
  constructor(address, onAnswer) {
    this.#address = address;
    this.#onAnswer = onAnswer;
  }

  /** Whether `data` or `error` answers what is wanted now. */
  get current() {
    return this.#answered === this.#address();
  }

  /** Asks, if something else is wanted than was last answered. */
  sync() {
    if (!this.current) void this.refresh();
  }

  /**
   * Asks again, unless it did within the last `ms`.
   * @param {number} [ms]
   */
  async refresh(ms = 0) {
    if (!this.#asking && performance.now() - this.#askedAt >= ms) {
      const address = this.#address();
      if (address === undefined) return;
      this.#asking = this.#ask(address);
    }
    await this.#asking;
  }

  /** @param {string} address */
  async #ask(address) {
    this.#askedAt = performance.now();
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const response = await fetch(address, { cache: "no-store", signal });
      const body = await response.json();
      // A run that is busy still has what it had.
      if (response.status < 500) this.data = response.ok ? body : undefined;
      this.error = response.ok ? "" : String(body.error ?? response.statusText);
      this.unreachable = false;
    } catch (error) {
      this.unreachable = error instanceof TypeError;
      this.error = this.unreachable ? "The run has ended." : "The run does not answer.";
    }
    this.#answered = address;
    this.#asking = undefined;
    this.#onAnswer();
    this.sync();
  }
}
