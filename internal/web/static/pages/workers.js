// The connections, and the jobs that each holds.

import { releaseJob } from '../actions/job.js';
import { disconnect } from '../actions/worker.js';
import { h } from '../dom.js';
import { duration, number, plural } from '../format.js';
import { href } from '../route.js';
import { filterBox } from '../ui/fields.js';
import { offsetPager, pageSize } from '../ui/pager.js';
import { sortable, table } from '../ui/table.js';
import { legible } from '../ui/text.js';
import { action, badge, card, empty, heading, jobLink, none, notice, tubeLink } from '../ui/widgets.js';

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
  const [{ connections, matched, lost }, from] = await Promise.all([
    api.get('connections', { filter: filter?.trim(), sort, order, offset, limit: pageSize(params, PAGE) }),
    mark > 0 ? api.get('connections', { after: mark - 1, limit: 1 }) : null,
  ]);
  const marked = from?.connections.filter((c) => c.id === mark) ?? [];
  return { rows: [...marked, ...connections.filter((c) => c.id !== mark)], shown: connections.length, matched, lost, closed: from && marked.length === 0 };
}

/** @type {Page<Awaited<ReturnType<typeof load>>>['view']} */
export const view = ({ rows, shown, matched, lost, closed }, params, server) => [
  heading('Workers', `${plural(server.workers, 'worker')}, ${number(server.idle)} of them idle · ${plural(server.producers, 'producer')}`),
  silentWorkers(lost),
  closed && notice('plain', `Connection ${params.mark} has closed`, 'It holds no more jobs.'),
  card('Connections', [h('span.muted', number(matched)), filterBox('Name, address, tube or #job')], params.filter && h('p.about', matching(params.filter.trim(), server)), table({
    columns: columns({ sort: 'id', order: 'asc', ...params }), rows, keyOf: (c) => c.id, params,
    marked: (c) => c.id === Number(params.mark),
    empty: params.filter || params.offset
      ? empty('No connection matches', 'Type a part of a name, an address or a tube, tube: and a whole name, or # and a job’s id.')
      : empty('Nobody is connected', 'Workers and producers show here while their connections are open.'),
    footer: () => offsetPager(params, pageSize(params, PAGE), shown, matched),
  })),
];

export const silentWorkers = (lost = 0) => lost > 0 && notice('bad', `${plural(lost, 'worker')} may hang`,
  `${lost > 1 ? 'Each' : 'It'} has lost a job and sent nothing since, so that job may run twice. `,
  h('a', { href: href('workers', { sort: 'state', order: 'asc' }) }, 'Show the workers'));

/**
 * Says what a filter finds.
 * @type {(filter: string, server: Server) => string}
 */
function matching(filter, server) {
  if (filter.startsWith('#')) return `The connection that holds or has lost job ${filter}.`;
  if (filter.startsWith('tube:')) return `Workers of the tube ${filter.slice('tube:'.length).trim()}, or of a pool that it is in.`;
  return `Connections with “${filter}” in their name, address${server.node ? ', node' : ''}, or a tube that they watch or put to. ` +
    'For the workers of one tube, type tube: and its name.';
}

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
  if (c.lost_job) {
    return [
      badge('bad', c.lost_by === 'timeout' ? 'Overran' : 'Job released'),
      h('span.detail', 'Lost ', jobLink(c.lost_job), `, silent for ${duration(c.lost_for ?? 0)}`),
    ];
  }
  if (c.supervisor) {
    const { workers, min, max } = c.supervisor;
    return [badge('plain', 'Supervising'), h('span.detail', `${plural(workers, 'worker')}, of ${number(min)} to ${number(max)}`)];
  }
  if (c.reserved) return badge('reserved', 'Working');
  if (c.worker) return badge('ready', 'Idle', c.waiting ? 'It waits for a job.' : 'It holds no job, and asks for one from time to time.');
  return badge('plain', c.producer ? 'Producer' : 'Connected');
}

/** @type {(params: Params) => import('../ui/table.js').Column<Connection>[]} */
const columns = (params) => [
  {
    ...sortable(params, 'address', 'Connection', 'asc'), class: 'lead who',
    cell: (c) => [
      h('strong', c.supervisor ? 'Supervisor' : legible(c.name || c.address)),
      h('span.detail', c.name && `${c.address} · `, `no. ${c.id}`, c.node && ` on ${c.node}`),
    ],
  },
  { ...sortable(params, 'state', 'State', 'asc'), cell: activity },
  {
    label: 'Watches', class: 'triple',
    cell: (c) => (c.worker ? [some(c.watching.map((name) => tubeLink(name)), c.watching.length), c.round && h('span.detail', 'in turn')] : none()),
  },
  {
    ...sortable(params, 'reserved', 'Holds'), class: 'triple',
    cell: (c) => some(heldJobs(c).map(({ id, held }) =>
      h('span.holding', { key: id }, jobLink(id), h('span.muted', ` ${duration(held)}`), action('Release', () => releaseJob({ id, state: 'reserved', holder: c.id })))), c.reserved),
  },
  { ...sortable(params, 'held', 'Longest held'), class: 'number', cell: (c) => (c.reserved ? duration(heldJobs(c)[0].held) : none()) },
  { label: 'Puts to', class: 'triple', cell: (c) => (c.producer ? tubeLink(c.using) : none()) },
  {
    ...sortable(params, 'id', 'Age', 'asc'), class: 'number', cell: (c) => duration(c.age),
    sort: params.sort !== 'id' ? undefined : params.order === 'asc' ? 'descending' : 'ascending', // a higher id is younger
  },
  {
    label: 'Actions', class: 'tools', heading: () => h('span.unseen', 'Actions'),
    cell: (c) => h('div.actions', action('Disconnect', () => disconnect(c))),
  },
];
