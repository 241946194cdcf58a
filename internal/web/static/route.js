// A page's address is in the fragment. Names go in its query, where '..' and '/'
// mean nothing to a browser or a proxy.

import { query } from './api.js';

/** @type {(page: string, params?: Query) => string} */
export const href = (page, params) => `#/${page}${query(params)}`;

/** @returns {{ page: string, params: Params }} */
export function route() {
  const [, page = '', search = ''] = location.hash.match(/^#?\/?([^?]*)(.*)$/s) ?? [];
  return { page, params: Object.fromEntries(new URLSearchParams(search)) };
}

/**
 * Returns the current address with some parameters changed.
 * @param {Query} changes
 */
export const varied = (changes) => href(route().page, { ...route().params, ...changes });

/**
 * Writes that address in place of the current one, and loads nothing.
 * @param {Query} changes
 */
export const amend = (changes) => history.replaceState(history.state, '', varied(changes));

/** Loads the page's data again. */
export const refresh = () => dispatchEvent(new Event('refresh'));

/** Shows the same data again. */
export const redraw = () => dispatchEvent(new Event('redraw'));

/**
 * Goes to a varied address, without a new entry in the browser's history.
 * @param {Query} changes
 */
export function vary(changes) {
  amend(changes);
  refresh();
}
