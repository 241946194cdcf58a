// The search box, which is on every page.

import { h } from '../dom.js';
import { href, refresh, route } from '../route.js';
import { forgetSearch } from '../search.js';

/**
 * A number, also after #, may be an order's as well as a job's, so it never opens a job by itself.
 * @param {SubmitEvent & { currentTarget: HTMLFormElement }} event
 */
function find(event) {
  event.preventDefault();
  const q = String(new FormData(event.currentTarget).get('q')).trim().replace(/^#(?=\d+$)/, '');
  if (!q) return;
  forgetSearch();
  location.assign(href('search', { q }));
  event.currentTarget.reset();
  refresh();
}

export function searchBox() {
  const { page, params } = route();
  const q = (page === 'search' && params.q) || '';
  return h('form.find', { key: `find ${q}`, role: 'search', onSubmit: find }, h('input', {
    id: 'find', name: 'q', defaultValue: q, placeholder: 'Search all jobs', 'aria-label': 'Search all jobs',
    title: 'A value such as an order number, name=value, a job’s id, a uuid or a class',
    enterkeyhint: 'search', autocomplete: 'off', autocapitalize: 'off', spellcheck: false,
  }));
}
