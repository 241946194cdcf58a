// Keeps the scroll position and the link in focus with each entry of the browser's history.
// The browser cannot restore them itself, since a page's content comes after its address.

import { one } from './dom.js';

/** @typedef {{ y: number, link: string | null }} Place */

history.scrollRestoration = 'manual';

/** @type {Place | null} */
let awaited = null; // where to go once the content is there
let settled = false;
let timer = 0;

function save() {
  if (!settled) return;
  const link = document.activeElement?.closest('tbody a')?.getAttribute('href') ?? null;
  history.replaceState({ y: scrollY, link }, '');
}

/**
 * Is called when the browser has gone to another entry.
 * @param {boolean} elsewhere whether that is of another page, tube or job
 */
export function depart(elsewhere) {
  clearTimeout(timer);
  awaited = history.state ?? (elsewhere ? { y: 0, link: null } : null);
  settled = false;
}

/** Is called whenever the entry's content has been drawn. */
export function arrive() {
  if (settled) return;
  if (awaited?.link) one(`tbody a[href="${CSS.escape(awaited.link)}"]`)?.focus({ preventScroll: true });
  if (awaited) scrollTo(0, awaited.y);
  settled = true;
  save();
}

// Browsers limit how often the history may be written.
addEventListener('scroll', () => {
  clearTimeout(timer);
  timer = setTimeout(save, 150);
});
addEventListener('click', save, { capture: true });
