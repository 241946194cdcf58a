// Remembers the pauses that the user has seen or made, to tell when they end.

import { h } from './dom.js';
import { clock } from './format.js';
import { redraw } from './route.js';
import { legible } from './ui/text.js';
import { button, notice, tubeLink } from './ui/widgets.js';

/** @typedef {{ tube: string, group?: string }} Pause */

const ASKED = 5; // of the pauses that a page does not show, at each load
const TOLD = 3; // by name

/** @type {Map<string, Pause>} those that were asked for longest ago come first */
const lasting = new Map();
/** @type {Map<string, Pause & { time: number }>} */
const ended = new Map();

/** @param {Pause} pause */
const keyOf = ({ tube, group = '' }) => `${tube} ${group}`;

/** @param {Pause} pause */
export function forgetPause(pause) {
  lasting.delete(keyOf(pause));
  ended.delete(keyOf(pause));
}

/** @param {Pause} pause */
export function rememberPause(pause) {
  forgetPause(pause);
  lasting.set(keyOf(pause), pause);
}

/**
 * Takes the pauses that a page has loaded, and asks for the others. A row that is missing
 * may only have moved to another page.
 * @param {Reader} api
 * @param {Pause[]} shown
 */
export async function followPauses(api, shown) {
  shown.forEach(rememberPause);
  const others = [...lasting].filter(([, pause]) => !shown.includes(pause)).slice(0, ASKED);
  await Promise.all(others.map(async ([key, pause]) => {
    const { tube, group } = pause;
    const now = await (group ? api.find('group', { tube, name: group }) : api.find('tube', { tube }));
    if (lasting.get(key) !== pause) return; // the user has changed it meanwhile
    lasting.delete(key);
    if (now?.pause) lasting.set(key, pause);
    else ended.set(key, { ...pause, time: Date.now() });
  }));
}

function dismiss() {
  ended.clear();
  redraw();
}

export const endedPauses = () => ended.size > 0 && h('div.ended', notice('ready', ended.size > 1 ? 'Pauses have ended' : 'A pause has ended',
  [...ended.values()].slice(-TOLD).map(({ tube, group, time }) =>
    [group && ['The group ', legible(group), ' of '], tubeLink(tube), ` is no longer paused, as of ${clock(time)}. `]),
  ended.size > TOLD && `So it is with ${ended.size - TOLD} more. `,
  button('Dismiss', dismiss)));
