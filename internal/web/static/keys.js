// Shortcuts. Everything that they do can also be reached with Tab.

import { ask } from './dialog.js';
import { h } from './dom.js';
import { href } from './route.js';
import { facts } from './widgets.js';

const one = (selector) => document.querySelector(selector);
const go = (page) => () => location.assign(href(page));

function stepRow(step) {
  const links = [...document.querySelectorAll('tbody tr')].map((row) => row.querySelector('a')).filter(Boolean);
  const at = links.findIndex((link) => link.closest('tr').contains(document.activeElement));
  links[at < 0 ? 0 : at + step]?.focus();
}

export const showKeys = () => ask({
  title: 'Keyboard',
  fields: facts(...Object.entries(KEYS).map(([key, [meaning]]) => [meaning, h('kbd', key)])),
});

const KEYS = {
  t: ['Tubes', go('')],
  w: ['Workers', go('workers')],
  s: ['Schedules', go('schedules')],
  '/': ['Filter the tubes', () => one('#filter')?.focus()],
  '#': ['Find a job by its id', () => one('#find').focus()],
  j: ['Next row', () => stepRow(1)],
  k: ['Previous row', () => stepRow(-1)],
  a: ['Add a job', () => one('.writable .change.primary')?.click()],
  p: ['Stop or start refreshing', () => one('#live').click()],
  '?': ['This list', showKeys],
};

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || one('dialog').open) return;
  if (event.target.matches('input')) {
    if (event.key === 'Escape') event.target.blur();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key][1]();
  }
}
