// What `beanpole doctor` finds, on the first page.

import { h } from '../dom.js';
import { number, sentence } from '../format.js';
import { href } from '../route.js';
import { INTERVAL } from '../timing.js';
import { card, notice } from './widgets.js';

const SHOWN = 3; // until the rest is opened

/**
 * Returns the findings, or why there are none to be had: the page around them is still of use.
 * @param {Reader} api
 * @returns {Promise<Finding[] | string>}
 */
export const loadFindings = (api) => api.seldom('findings', {}, 2 * INTERVAL).then(
  (answer) => (answer ? answer.findings ?? [] : 'That begins once all nodes are upgraded.'), sentence);

/** @type {(text: string, page: string, params: Query) => Content} */
const link = (text, page, params) => h('a', { href: href(page, params) }, text);

/** @param {Finding} f */
const item = (f) => h('li', { key: [f.kind, f.tube, f.node, f.job, f.connection].join(' ') },
  h('p', f.problem, f.more ? ` There ${f.more === 1 ? 'is' : 'are'} ${number(f.more)} more of this kind.` : null),
  h('p.muted', f.remedy.split(/`([^`]+)`/).map((text, i) => (i % 2 ? h('code', text) : text))),
  h('p.links',
    f.tube && link(`Tube ${f.tube}`, 'tube', { name: f.tube }),
    f.job && link(`Job #${f.job}`, 'job', { id: f.job }),
    f.connection && link(`Worker no. ${f.connection}`, 'workers', { mark: f.connection }),
    f.node && link(`Node ${f.node}`, 'nodes', { mark: f.node })));

/** @param {Finding[] | string} found the most urgent first */
export function findings(found) {
  if (typeof found === 'string') return notice('plain', 'Not checked for problems', found);
  const total = found.reduce((sum, f) => sum + 1 + (f.more ?? 0), 0);
  return total > 0 && h('div.findings', { key: 'findings' }, card('Needs attention', h('span.muted', number(total)),
    h('ul', found.slice(0, SHOWN).map(item)),
    found.length > SHOWN && h('details', h('summary', `and ${number(total - SHOWN)} more`), h('ul', found.slice(SHOWN).map(item)))));
}
