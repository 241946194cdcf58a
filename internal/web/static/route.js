// A page's address is in the fragment. Names go in its query, where '..' and '/'
// mean nothing to a browser or a proxy.

import { query } from './api.js';

export const href = (page, params) => `#/${page}${query(params)}`;

export function route() {
  const [, page, search] = location.hash.match(/^#?\/?([^?]*)(.*)$/s);
  return { page, params: Object.fromEntries(new URLSearchParams(search)) };
}

// varied is the current address with some parameters changed.
export const varied = (changes) => href(route().page, { ...route().params, ...changes });

// vary goes there, without a new entry in the browser's history.
export const vary = (changes) => location.replace(varied(changes));

// refresh loads the page's data again, and redraw shows the same data again.
export const refresh = () => dispatchEvent(new Event('refresh'));
export const redraw = () => dispatchEvent(new Event('redraw'));
