// Indents and colours JSON.

import { h } from '../dom.js';
import { legible, unescaped } from './text.js';

const TOKEN = /("(?:[^"\\]|\\.)*"?)(\s*:)?|[[{]\s*[\]}]|[[\]{},]|[^\s"[\]{},]+/gs;
const MAX_INDENT = 40; // or deep nesting would make the text grow with its square

/**
 * Gives a string without any escapes, so a class has single backslashes.
 * @param {string} token
 */
function bare(token) {
  try {
    return `"${JSON.parse(token)}"`;
  } catch {
    return unescaped(token); // the text ends within it
  }
}

/**
 * Takes JSON, or the start of some. It goes by tokens: to parse would round large
 * numbers, and drop repeated keys.
 * @param {string} text
 * @param {boolean} valid whether the result must still be JSON
 */
export function prettyJSON(text, valid) {
  /** @type {Content[]} */
  const parts = [];
  let depth = 0;
  const newline = () => `\n${'  '.repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;
  for (const [token, string, colon] of text.matchAll(TOKEN)) {
    if (string) parts.push(h(colon ? 'span.key' : 'span.string', legible(valid ? unescaped(string) : bare(string))), colon && ': ');
    else if (token === ',') parts.push(`,${newline()}`);
    else if (token === '{' || token === '[') {
      depth++;
      parts.push(token + newline());
    } else if (token === '}' || token === ']') {
      depth--;
      parts.push(newline() + token);
    } else parts.push(/^[[{]/.test(token) ? token : h('span.literal', token));
  }
  return parts;
}
