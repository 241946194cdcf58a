import { h } from './dom.js';

const TOKEN = /("(?:[^"\\]|\\.)*"?)(\s*:)?|[[{]\s*[\]}]|[[\]{},]|[^\s"[\]{},]+/gs;
const MAX_INDENT = 40; // or deep nesting would make the text grow with its square

// prettyJSON indents and colours JSON, or the start of some. It goes by tokens:
// to parse would round large numbers, and drop repeated keys.
export function prettyJSON(text) {
  const parts = [];
  let depth = 0;
  const newline = () => `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;
  for (const [token, string, colon] of text.matchAll(TOKEN)) {
    if (colon) parts.push(h('span.key', string), ': ');
    else if (string) parts.push(h('span.string', string));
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
