// Shortcuts. Everything that they do can also be reached with Tab.

import { h, one } from './dom.js';
import { href } from './route.js';
import { ask, isAsking } from './ui/dialog.js';
import { facts } from './ui/widgets.js';

/** @param {string} page */
const go = (page) => () => location.assign(href(page));

/** @param {number} step */
function stepRow(step) {
  const rows = [...document.querySelectorAll('tbody tr:has(a)')];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[at < 0 ? 0 : at + step]?.querySelector('a')?.focus();
}

function focusSearch() {
  const box = /** @type {HTMLInputElement | null} */ (one('#find'));
  box?.focus();
  box?.select();
}

export function showKeys() {
  ask({ title: 'Keyboard', fields: facts(...Object.entries(KEYS).map(([key, [meaning]]) => [meaning, h('kbd', key)])) });
}

/** @type {Record<string, [meaning: string, act: () => void]>} */
const KEYS = {
  t: ['Tubes', go('')],
  f: ['Failures', go('failures')],
  w: ['Workers', go('workers')],
  s: ['Schedules', go('schedules')],
  '/': ['Filter the list', () => one('#filter')?.focus()],
  '#': ['Search all jobs', focusSearch],
  j: ['Next row', () => stepRow(1)],
  k: ['Previous row', () => stepRow(-1)],
  x: ['Tick the row', () => one('.writable tbody tr:focus-within [type=checkbox]')?.click()],
  a: ['Add a job', () => one('.writable .change.primary')?.click()],
  p: ['Stop or start refreshing', () => one('#live')?.click()],
  '?': ['This list', showKeys],
};

/**
 * Some browsers would empty a search box without telling its list, and others not at all.
 * @param {HTMLInputElement} box
 */
function leave(box) {
  if (box.type === 'search' && box.value) {
    box.value = '';
    box.dispatchEvent(new Event('input'));
    box.form?.requestSubmit();
  }
  box.blur();
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { target, key } = event;
  // A key that is held down must not confirm the dialog that it has opened.
  if (event.repeat && key === 'Enter' && !(target instanceof HTMLTextAreaElement)) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || isAsking() || target instanceof HTMLSelectElement) return;
  if (target instanceof HTMLInputElement && target.type !== 'checkbox') {
    if (key === 'Escape') leave(target);
  } else if (Object.hasOwn(KEYS, key)) {
    event.preventDefault();
    KEYS[key][1]();
  }
}
