// The connections, and the jobs that each holds.

import { get } from './api.js';
import { h } from './dom.js';
import { duration, number, plural } from './format.js';
import { href } from './route.js';
import { badge, empty, heading, jobLink, none, pager, table, tubeLink } from './widgets.js';

const SHOWN = 6; // of a connection's tubes or jobs

export const title = () => 'Workers';

export const load = ({ after }) => get('connections', { after, limit: 100 });

export const view = ({ connections, next }, { after }, server) => [
  heading('Workers', `${plural(server.workers, 'worker')}, ${number(server.waiting)} of them idle · ${plural(server.producers, 'producer')}`),
  h('section.card', { key: 'connections' },
    connections.length > 0
      ? table(COLUMNS, connections, (c) => c.id)
      : empty(after ? 'No more connections' : 'Nobody is connected', 'Workers and producers show here while their connections are open.'),
    pager('Oldest first', { First: after && href('workers'), Next: next && href('workers', { after: next }) })),
];

function some(items, total, link) {
  const more = total > SHOWN && h('span.muted', `and ${number(total - SHOWN)} more`);
  return total ? h('div.list', items.slice(0, SHOWN).map((item) => link(item)), more) : none;
}

function activity(c) {
  if (c.reserved) return badge('reserved', 'Working');
  if (c.waiting) return badge('ready', 'Idle');
  return badge('plain', c.worker ? 'Between jobs' : c.producer ? 'Producer' : 'Connected');
}

const COLUMNS = [
  { label: 'Connection', class: 'lead', cell: (c) => [h('strong', c.address), h('span.muted', ` no. ${c.id}`, c.node && ` on ${c.node}`)] },
  { label: 'State', cell: activity },
  { label: 'Watches', cell: (c) => (c.worker ? some(c.watching, c.watching.length, tubeLink) : none) },
  { label: 'Holds', cell: (c) => some(c.jobs, c.reserved, jobLink) },
  { label: 'Puts to', cell: (c) => (c.producer ? tubeLink(c.using) : none) },
  { label: 'Age', class: 'number', cell: (c) => duration(c.age) },
];
