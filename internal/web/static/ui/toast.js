// The message that tells how a change ended.

import { h, part, render } from '../dom.js';

let fading = 0;

/** @type {(message: Content, tone?: string) => void} */
export function toast(message, tone) {
  render(h('p', { class: tone }, message), part('#toast'));
  clearTimeout(fading);
  fading = setTimeout(() => render(null, part('#toast')), 8000);
}
