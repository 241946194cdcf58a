// A search of all tubes, which asks for page after page while its rows are on show.

import { query, reader } from './api.js';
import { redraw, route } from './route.js';

const ROWS_AT_A_TIME = 500;

/** @typedef {(jobs: FoundJob[], api: Reader) => Promise<FoundJob[]>} Sift picks from a page's rows, and may add to them */

export class Search {
  /** @type {FoundJob[]} */
  jobs = [];
  /** @type {string[]} */
  marks = [];
  /** @type {'running' | 'stopped' | 'ended'} */
  state = 'stopped';
  /** @type {unknown} */
  error = null;
  began = Date.now();

  #conditions;
  #sift;
  /** @type {string | undefined} */
  #cursor;
  /** @type {Set<number>} A job that changes its state meanwhile comes again. */
  #seen = new Set();
  #running = new AbortController();

  /**
   * @param {Query} conditions
   * @param {Sift} sift
   */
  constructor(conditions, sift = async (jobs) => jobs) {
    this.#conditions = conditions;
    this.#sift = sift;
  }

  /** Goes on from where it was, until it ends, is stopped, or has enough further rows. */
  async run() {
    this.#running.abort();
    const { signal } = (this.#running = new AbortController());
    const enough = this.jobs.length + ROWS_AT_A_TIME;
    [this.state, this.error] = ['running', null];
    while (this.state === 'running' && !signal.aborted) {
      redraw();
      const error = await this.#readPage(signal).catch((/** @type {unknown} */ failure) => failure);
      if (signal.aborted) return;
      this.error = error;
      if (!error && !this.#cursor) this.state = 'ended';
      else if (error || this.jobs.length >= enough) this.state = 'stopped';
    }
    redraw();
  }

  stop() {
    if (this.state !== 'running') return;
    this.#running.abort();
    this.state = 'stopped';
    redraw();
  }

  /**
   * Takes a page whole or not at all, so that a stop loses no row.
   * @param {AbortSignal} signal
   */
  async #readPage(signal) {
    const api = reader(signal);
    const { jobs, marks, next } = await api.get('search', { ...this.#conditions, cursor: this.#cursor });
    const fresh = await this.#sift(jobs.filter(({ id }) => !this.#seen.has(id)), api);
    signal.throwIfAborted();
    for (const { id } of fresh) this.#seen.add(id);
    [this.jobs, this.marks, this.#cursor] = [[...this.jobs, ...fresh], marks, next];
  }
}

/** @type {{ address: string, search: Search } | null} */
let latest = null;

const address = () => route().page + query(route().params);

/**
 * Returns the search of the current address. It may read every job, so a refresh does not repeat it.
 * @type {(conditions: Query, sift?: Sift) => Search}
 */
export function currentSearch(conditions, sift) {
  if (latest?.address !== address()) {
    forgetSearch();
    latest = { address: address(), search: new Search(conditions, sift) };
    latest.search.run();
  }
  return latest.search;
}

/** Has the next load search anew. */
export function forgetSearch() {
  latest?.search.stop();
  latest = null;
}

// Going back finds the rows as they were. Only an entry that has been visited has a state.
addEventListener('popstate', ({ state }) => {
  if (latest?.address !== address()) latest?.search.stop();
  else if (!state) forgetSearch();
});
