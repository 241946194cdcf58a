// Asks for the figures again and again, and knows whether those on show are fresh.
// All times are by the wall clock, which runs on while the computer sleeps.

import { LONGEST_REST, restFor } from './pace.js';
import { INTERVAL, LATE } from './timing.js';

export class Live {
  on = true;
  /** @type {unknown} the failure of the last load */
  error = null;
  /** When the last whole load that worked began. */
  time = 0;

  #load;
  #draw;
  #freshUntil = Date.now() + LATE;
  #loading = new AbortController();
  #took = 0; // the last whole load
  #wholeDue = 0;
  #nextLoad = 0;
  #watched = Date.now();
  #drawnLate = false;

  /**
   * @param {(signal: AbortSignal, whole: boolean) => Promise<void>} load
   * @param {() => void} draw
   */
  constructor(load, draw) {
    this.#load = load;
    this.#draw = () => {
      this.#drawnLate = this.late;
      draw();
    };
    setInterval(() => this.#watch(), INTERVAL / 8);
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
    const took = Date.now() - began;
    if (error) this.#wholeDue = 0;
    else if (whole) [this.time, this.#wholeDue, this.#took] = [began, began + restFor(5, took, this.#took), took];
    // Nobody asks for a hidden tab.
    if (this.on) this.#nextLoad = setTimeout(() => document.hidden || this.refresh(Date.now() >= this.#wholeDue), INTERVAL);
    this.error = error;
    // An answer may be as old as its question, however lately it has come.
    if (!error) this.#freshUntil = Math.min(Date.now(), this.time + LONGEST_REST) + INTERVAL + LATE;
    this.#draw();
  }

  /** Draws figures that have grown old. After a sleep or a change of the clock, it starts afresh. */
  #watch() {
    const jumped = Math.abs(Date.now() - this.#watched) > INTERVAL + LATE;
    this.#watched = Date.now();
    if (jumped) this.#freshUntil = 0;
    if (jumped && this.on && !document.hidden) this.refresh();
    if (this.late !== this.#drawnLate) this.#draw();
  }

  /** Stops or starts. While the figures are old it only tries again, so the tries never end by accident. */
  toggle() {
    this.on = !this.on || this.late || Boolean(this.error);
    if (this.on) this.refresh();
    else clearTimeout(this.#nextLoad);
    this.#draw();
  }
}
