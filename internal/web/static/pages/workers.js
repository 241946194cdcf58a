// The connections, and the jobs that each holds.

import { h } from '../dom.js';
import { duration, number, plural } from '../format.js';
import { filterBox } from '../ui/fields.js';
import { offsetPager, pageSize } from '../ui/pager.js';
import { sortable, table } from '../ui/table.js';
import { badge, card, empty, heading, jobLink, none, notice, tubeLink } from '../ui/widgets.js';

const PAGE = 100;
const SHOWN = 6; // of a connection's tubes or jobs, until the rest is opened

export const title = () => 'Workers';

/**
 * A marked connection comes first, whichever page it belongs to.
 * @param {Reader} api
 * @param {Params} params
 */
export async function load(api, params) {
  const { filter, sort, order, offset } = params;
  const mark = Number(params.mark);
  const [{ connections, matched }, from] = await Promise.all([
    api.get('connections', { filter: filter?.trim(), sort, order, offset, limit: pageSize(params, PAGE) }),
    mark > 0 ? api.get('connections', { after: mark - 1, limit: 1 }) : null,
  ]);
  const marked = from?.connections.filter((c) => c.id === mark) ?? [];
  return { rows: [...marked, ...connections.filter((c) => c.id !== mark)], shown: connections.length, matched, closed: from && marked.length === 0 };
}

/** @type {Page<Awaited<ReturnType<typeof load>>>['view']} */
export const view = ({ rows, shown, matched, closed }, params, server) => [
  heading('Workers', `${plural(server.workers, 'worker')}, ${number(server.idle)} of them idle · ${plural(server.producers, 'producer')}`),
  closed && notice('plain', `Connection ${params.mark} has closed`, 'It holds no more jobs.'),
  card('Connections', [h('span.muted', number(matched)), filterBox('Address, tube or #job')], table({
    columns: columns({ sort: 'id', order: 'asc', ...params }), rows, keyOf: (c) => c.id, params,
    marked: (c) => c.id === Number(params.mark),
    empty: params.filter || params.offset
      ? empty('No connection matches', 'The filter takes a part of an address or of a tube’s name, or # and a job’s id.')
      : empty('Nobody is connected', 'Workers and producers show here while their connections are open.'),
    footer: () => offsetPager(params, pageSize(params, PAGE), shown, matched),
  })),
];

/**
 * The server names only so many of a connection's jobs, so there may be fewer items than the total.
 * @type {(items: Content[], total: number) => Content}
 */
function some(items, total) {
  const list = (/** @type {Content[]} */ part) => h('div.list', part);
  const unnamed = total > items.length && h('span.muted', `and ${number(total - items.length)} that are not listed`);
  return total === 0 ? none() : [
    list(items.slice(0, SHOWN)),
    total > SHOWN && h('details', h('summary', `and ${number(total - SHOWN)} more`), list([...items.slice(SHOWN), unnamed])),
  ];
}

/**
 * Puts the job first that has been held longest.
 * @param {Connection} c
 */
const heldJobs = (c) => c.jobs.map((id, i) => ({ id, held: c.held?.[i] ?? 0 })).sort((a, b) => b.held - a.held);

/** @param {Connection} c */
function activity(c) {
  if (c.reserved) return badge('reserved', 'Working');
  if (c.worker) return badge('ready', 'Idle', c.waiting ? 'It waits for a job.' : 'It holds no job, and asks for one from time to time.');
  return badge('plain', c.producer ? 'Producer' : 'Connected');
}

/** @type {(params: Params) => import('../ui/table.js').Column<Connection>[]} */
const columns = (params) => [
  {
    ...sortable(params, 'address', 'Connection', 'asc'), class: 'lead',
    cell: (c) => [h('strong', c.address), h('span.muted', ` no. ${c.id}`, c.node && ` on ${c.node}`)],
  },
  { label: 'State', cell: activity },
  { label: 'Watches', class: 'triple', cell: (c) => (c.worker ? some(c.watching.map((name) => tubeLink(name)), c.watching.length) : none()) },
  {
    ...sortable(params, 'reserved', 'Holds'), class: 'triple',
    cell: (c) => some(heldJobs(c).map(({ id, held }) => h('span', { key: id }, jobLink(id), h('span.muted', ` ${duration(held)}`))), c.reserved),
  },
  { ...sortable(params, 'held', 'Longest held'), class: 'number', cell: (c) => (c.reserved ? duration(heldJobs(c)[0].held) : none()) },
  { label: 'Puts to', class: 'triple', cell: (c) => (c.producer ? tubeLink(c.using) : none()) },
  {
    ...sortable(params, 'id', 'Age', 'asc'), class: 'number', cell: (c) => duration(c.age),
    sort: params.sort !== 'id' ? undefined : params.order === 'asc' ? 'descending' : 'ascending', // a higher id is younger
  },
];
