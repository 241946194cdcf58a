// Asks for the figures again and again, and knows whether those on show are fresh.

import { INTERVAL, LATE } from './timing.js';

export class Live {
  on = true;
  /** @type {unknown} the failure of the last load */
  error = null;
  /** When the last whole load that worked began. */
  time = 0;

  #load;
  #draw;
  #freshUntil = Date.now() + LATE; // by the wall clock, which runs on while the computer sleeps
  #loading = new AbortController();
  #wholeDue = 0;
  #nextLoad = 0;
  #nextDraw = setTimeout(() => this.#draw(), LATE + 1);

  /**
   * @param {(signal: AbortSignal, whole: boolean) => Promise<void>} load
   * @param {() => void} draw
   */
  constructor(load, draw) {
    this.#load = load;
    this.#draw = draw;
  }

  /** Whether the figures should have been replaced by now. */
  get late() {
    return Date.now() >= this.#freshUntil;
  }

  /**
   * Ends any load that is under way, so that a slow one cannot undo a later one.
   * @param {boolean} whole whether to load the page, or only the server's overview
   */
  async refresh(whole = true) {
    clearTimeout(this.#nextLoad);
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const began = Date.now();
    const error = await this.#load(signal, whole).catch((/** @type {unknown} */ failure) => failure);
    if (signal.aborted) return;

    // A slow page is loaded less often. The overview in between tells whether the server still answers.
    if (error) this.#wholeDue = 0;
    else if (whole) [this.time, this.#wholeDue] = [began, Date.now() + 4 * Math.min(Date.now() - began, INTERVAL)];
    // Nobody asks for a hidden tab.
    if (this.on) this.#nextLoad = setTimeout(() => document.hidden || this.refresh(Date.now() >= this.#wholeDue), INTERVAL);
    this.error = error;
    if (!error) this.#renew();
    this.#draw();
  }

  #renew() {
    this.#freshUntil = Date.now() + INTERVAL + LATE;
    clearTimeout(this.#nextDraw);
    this.#nextDraw = setTimeout(this.#draw, INTERVAL + LATE + 1);
  }

  /** Stops or starts. While the figures are old it only tries again, so the tries never end by accident. */
  toggle() {
    this.on = !this.on || this.late || Boolean(this.error);
    if (this.on) this.refresh();
    else clearTimeout(this.#nextLoad);
    this.#draw();
  }
}
