// The small parts that pages share.

import { h } from '../dom.js';
import { number } from '../format.js';
import { href } from '../route.js';

/** @type {State[]} */
export const STATES = ['ready', 'reserved', 'delayed', 'buried'];

/** @type {(name: string, params?: Query) => Content} */
export const tubeLink = (name, params) => h('a.name', { href: href('tube', { name, ...params }) }, name);

/** @param {number} id */
export const jobLink = (id) => h('a.id', { href: href('job', { id }) }, `#${id}`);

export const homeLink = () => h('a.button', { href: href('') }, 'Show all tubes');

/** @type {(tone: string, text: string, title?: string) => Content} */
export const badge = (tone, text, title) => h('span.badge', { class: tone, title }, text);

/** @type {(n: number, tone?: string | false) => Content} */
export const count = (n, tone) => h('span', { class: n ? tone : 'zero' }, number(n));

/**
 * Is a count that leads to its jobs.
 * @type {(n: number, list: Query) => Content}
 */
export const jobCount = (n, list) => (n ? h('a', { href: href('tube', list) }, count(n, list.state === 'buried' && 'alarm')) : count(0));

export const none = () => h('span.zero', '–');

/**
 * With its label as its key, a button never turns into another under the pointer or the focus.
 * @type {(label: string, onClick: () => void, props?: Props) => Content}
 */
export const button = (label, onClick, props) => h('button', { type: 'button', key: label, onClick, ...props }, label);

/**
 * Is a button that changes something. They are all hidden from a read-only caller.
 * @type {(label: string, onClick: () => void, tone?: string) => Content}
 */
export const action = (label, onClick, tone = '') => button(label, onClick, { class: `change ${tone}` });

/** @type {(title: string, notes?: Content, ...actions: Content[]) => Content} */
export const heading = (title, notes, ...actions) => h('div.heading', h('h1', title), h('div.notes', notes), h('div.actions', actions));

/** @type {(title: string, tools: Content, ...content: Content[]) => Content} */
export const card = (title, tools, ...content) =>
  h('section.card', { key: title, 'aria-label': title }, h('header', h('h2', title), tools), content);

/** @type {(title: string, text: Content, ...actions: Content[]) => Content} */
export const empty = (title, text, ...actions) => h('div.empty', h('strong', title), h('p', text), h('div.actions', actions));

/** @type {(tone: string, title: string, ...text: Content[]) => Content} */
export const notice = (tone, title, ...text) =>
  h('div.notice', { key: title, class: tone, role: 'alert' }, h('strong', title), h('span', text));

/** @type {(label: string, value: string, note: string, tone?: string) => Content} */
export const tile = (label, value, note, tone) =>
  h('div.tile', { class: tone }, h('span.label', label), h('strong', value), h('span.note', note));

/**
 * Takes lists of a term and its value, and leaves out entries that are not lists.
 * @param {Content[]} entries
 */
export const facts = (...entries) =>
  h('dl', entries.filter(Array.isArray).map(([term, ...value]) => h('div', { key: term }, h('dt', term), h('dd', value))));
