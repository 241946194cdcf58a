// Marks what a search has matched.

import { h } from '../dom.js';
import { legible } from './text.js';

/**
 * Returns a way to show a text with its marks.
 * @param {string[]} marks
 * @param {boolean} whole whether to pass over a mark inside a longer word or number
 * @returns {(text: string) => Content}
 */
export function marker(marks, whole) {
  if (marks.length === 0) return legible;
  const any = marks.map((mark) => mark.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  const pattern = new RegExp(whole ? `(?<![\\p{L}\\p{N}])(${any})(?![\\p{L}\\p{N}])` : `(${any})`, 'iu');
  return (text) => text.split(pattern).map((piece, i) => (i % 2 ? h('mark', legible(piece)) : legible(piece)));
}
