// The search box, which is on every page.

import { h } from '../dom.js';
import { href, refresh, route } from '../route.js';
import { forgetSearch } from '../search.js';

/**
 * A bare number may be an order's, so only one with # opens a job at once.
 * @param {SubmitEvent & { currentTarget: HTMLFormElement }} event
 */
function find(event) {
  event.preventDefault();
  const q = String(new FormData(event.currentTarget).get('q')).trim();
  if (!q) return;
  const [, id] = q.match(/^#(\d+)$/) ?? [];
  forgetSearch();
  location.assign(id ? href('job', { id }) : href('search', { q }));
  event.currentTarget.reset();
  refresh();
}

export function searchBox() {
  const { page, params } = route();
  const q = (page === 'search' && params.q) || '';
  return h('form.find', { key: `find ${q}`, role: 'search', onSubmit: find }, h('input', {
    id: 'find', name: 'q', defaultValue: q, placeholder: 'Search all jobs', 'aria-label': 'Search all jobs',
    title: 'A value such as an order number, name=value, a uuid, a class, or #id',
    enterkeyhint: 'search', autocomplete: 'off', autocapitalize: 'off', spellcheck: false,
  }));
}
