// The position in a list, the ways to its other pages, and their size.

import { h } from '../dom.js';
import { number } from '../format.js';
import { varied, vary } from '../route.js';

const SIZES = [20, 50, 100, 500];

/** @type {(params: Params, usual: number) => number} */
export const pageSize = (params, usual) => SIZES.find((size) => size === Number(params.size)) ?? usual;

/**
 * Another page is read from its top.
 * @param {MouseEvent & { currentTarget: HTMLElement }} event
 */
function showTop({ currentTarget, ctrlKey, metaKey, shiftKey }) {
  const list = currentTarget.closest('.card');
  if (list && list.getBoundingClientRect().top < 0 && !(ctrlKey || metaKey || shiftKey)) list.scrollIntoView();
}

/**
 * A link that leads nowhere is still there, so that the others do not move and it keeps the focus.
 * @type {(label: string, to: Query | false) => Content}
 */
const step = (label, to) => h('a.button', { href: to ? varied(to) : null, tabindex: to ? 0 : -1, 'aria-disabled': !to, onClick: to ? showTop : null }, label);

/**
 * @param {{ offset?: number, shown: number, total: number, size: number }} position without an offset if that is unknown
 * @param {{ previous: Query | false, next: Query | false }} steps the changes to the address
 */
export function pager({ offset, shown, total, size }, { previous, next }) {
  const start = { offset: null, after: null };
  const onChange = (/** @type {{ currentTarget: HTMLSelectElement }} */ { currentTarget }) => vary({ ...start, size: currentTarget.value });
  return (total > 0 || shown > 0 || previous) && h('nav.pager', { 'aria-label': 'Pages' },
    h('span', shown && offset !== undefined ? `${number(offset + 1)}–${number(offset + shown)} of ${number(Math.max(total, offset + shown))}` : `${number(total)} in all`),
    (total > SIZES[0] || previous) && [
      h('select', { 'aria-label': 'Rows on a page', value: size, onChange }, SIZES.map((n) => h('option', { value: n }, `${n} a page`))),
      h('div.actions', step('First', previous && start), step('Previous', previous), step('Next', next)),
    ]);
}

/**
 * Is pager for a list that is paged by an offset.
 * @type {(params: Params, size: number, shown: number, total: number) => Content}
 */
export function offsetPager(params, size, shown, total) {
  const offset = Number(params.offset ?? 0);
  return pager({ offset, shown, total, size }, {
    previous: offset > 0 && { offset: Math.max(0, offset - size) },
    next: offset + size < total && { offset: offset + size },
  });
}
