// The parts that pages share.

import { h } from './dom.js';
import { number } from './format.js';
import { href } from './route.js';

export const STATES = ['ready', 'reserved', 'delayed', 'buried'];

export const tubeLink = (name, state) => h('a.name', { href: href('tube', { name, state }) }, name);
export const jobLink = (id) => h('a.id', { href: href('job', { id }) }, `#${id}`);
export const badge = (tone, text, title) => h('span.badge', { class: tone, title }, text);
export const count = (n, tone) => h('span', { class: n ? tone : 'zero' }, number(n));
export const none = h('span.zero', '–');

export const button = (label, onclick, props) => h('button', { type: 'button', key: label, onclick, ...props }, label);

// action is a button that changes something. A read-only server hides them all.
export const action = (label, onclick, tone = '') => button(label, onclick, { class: `change ${tone}` });

export const heading = (title, notes, ...actions) =>
  h('div.heading', { key: 'heading' }, h('h1', title), h('div.notes', notes), h('div.actions', actions));

export const card = (title, tools, ...content) =>
  h('section.card', { key: title, 'aria-label': title }, h('header', h('h2', title), tools), content);

export const empty = (title, text, ...actions) =>
  h('div.empty', h('strong', title), h('p', text), actions.length > 0 && h('div.actions', actions));

export const notice = (tone, title, ...text) =>
  h('div.notice', { key: title, class: tone, role: 'alert' }, h('strong', title), h('span', text));

export const tile = (label, value, note, tone) =>
  h('div.tile', { class: tone }, h('span.label', label), h('strong', value), h('span.note', note));

// facts takes pairs of a term and its value, and leaves out entries that are not pairs.
export const facts = (...pairs) =>
  h('dl', pairs.filter(Array.isArray).map(([term, ...value]) => h('div', { key: term }, h('dt', term), h('dd', value))));

// table takes columns of { label, class, cell(row) }, and perhaps a heading and a
// sort order. On a phone each row is a block, whose cells show their labels.
export const table = (columns, rows, keyOf) =>
  h('div.table', h('table',
    h('thead', h('tr', columns.map((c) => h('th', { scope: 'col', class: c.class, 'aria-sort': c.sort }, c.heading ?? c.label)))),
    h('tbody', rows.map((row) =>
      h('tr', { key: keyOf(row) }, columns.map((c) => h('td', { class: c.class, 'data-label': c.label }, c.cell(row))))))));

// pager takes the addresses of the pages round this one, where there are any.
export function pager(summary, links) {
  const shown = Object.entries(links).filter(([, to]) => to);
  return shown.length > 0 && h('nav.pager', { 'aria-label': 'Pages' },
    h('span', summary), shown.map(([label, to]) => h('a.button', { key: label, href: to }, label)));
}
