// Asks for the figures again and again, and knows whether those on show are fresh.

import { INTERVAL, LATE } from './timing.js';

export class Live {
  on = true;
  /** @type {unknown} the failure of the last load */
  error = null;
  /** When the last load that worked began. */
  time = 0;

  #load;
  #draw;
  #freshUntil = Date.now() + LATE; // by the wall clock, which runs on while the computer sleeps
  #loading = new AbortController();
  #nextLoad = 0;
  #nextDraw = setTimeout(() => this.#draw(), LATE + 1);

  /**
   * @param {(signal: AbortSignal) => Promise<void>} load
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

  /** Ends any load that is under way, so that a slow one cannot undo a later one. */
  async refresh() {
    clearTimeout(this.#nextLoad);
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const began = Date.now();
    const error = await this.#load(signal).catch((/** @type {unknown} */ failure) => failure);
    if (signal.aborted) return;

    // A slow server is asked less often, and nobody asks for a hidden tab.
    const wait = error ? INTERVAL : Math.min(Math.max(INTERVAL, 5 * (Date.now() - began)), 5 * INTERVAL);
    if (this.on) this.#nextLoad = setTimeout(() => document.hidden || this.refresh(), wait);
    this.error = error;
    if (!error) this.#renew(began, wait + LATE);
    this.#draw();
  }

  /** @type {(time: number, life: number) => void} */
  #renew(time, life) {
    this.time = time;
    this.#freshUntil = Date.now() + life;
    clearTimeout(this.#nextDraw);
    this.#nextDraw = setTimeout(this.#draw, life + 1);
  }

  /** Stops or starts. While the figures are old it only tries again, so the tries never end by accident. */
  toggle() {
    this.on = !this.on || this.late || Boolean(this.error);
    if (this.on) this.refresh();
    else clearTimeout(this.#nextLoad);
    this.#draw();
  }
}
