// Shows a job's text so that no character of it is hidden, or turns the page's text around.

import { h } from '../dom.js';

// The joiners are left alone, since emoji and several scripts are made with them.
const HIDDEN = /((?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;
/** @type {Record<string, string>} */
const SHORT = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** @param {string} char */
const escaped = (char) => SHORT[char] ?? char.split('').map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).join('');

/**
 * Marks each control character, apart from those that are kept, as JSON would write it.
 * @type {(text: string, kept?: string) => Content}
 */
export const legible = (text, kept = '') =>
  text.split(HIDDEN).map((piece, i) => (i % 2 === 0 || kept.includes(piece) ? piece : h('span.control', escaped(piece))));

/**
 * Undoes those of JSON's escapes that only make a text harder to read.
 * @param {string} json
 */
export const unescaped = (json) => json.replace(/\\u([\da-f]{4})|\\(.)/gi, (escape, code, char) => {
  const plain = code ? String.fromCharCode(parseInt(code, 16)) : char;
  return (code ? !'"\\'.includes(plain) : plain === '/') ? plain : escape;
});
