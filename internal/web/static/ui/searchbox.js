// The search box, which is on every page.

import { h } from '../dom.js';
import { href } from '../route.js';

/** @param {SubmitEvent & { currentTarget: HTMLFormElement }} event */
function findJob(event) {
  event.preventDefault();
  location.assign(href('job', { id: String(new FormData(event.currentTarget).get('id')).replace(/\D/g, '') }));
  event.currentTarget.reset();
}

export const searchBox = () => h('form', { onSubmit: findJob }, h('input', {
  id: 'find', name: 'id', placeholder: 'Find job #', 'aria-label': 'Find a job by its id',
  inputmode: 'numeric', pattern: '\\s*#?\\d+\\s*', required: true, autocomplete: 'off',
}));
