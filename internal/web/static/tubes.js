// The first page: the server's totals, and the table of tubes.

import { addJob, drainActions } from './actions.js';
import { get, getHistory } from './api.js';
import { charts, sparkline } from './chart.js';
import { h } from './dom.js';
import { brief, bytes, capital, duration, number } from './format.js';
import { href, varied, vary } from './route.js';
import { badges } from './status.js';
import { STATES, action, button, card, count, empty, facts, heading, none, pager, table, tile, tubeLink } from './widgets.js';

const PAGE = 50;

export const title = () => 'Tubes';

export async function load({ filter, sort, order, offset }) {
  const [page, points] = await Promise.all([get('tubes', { filter, sort, order, offset, limit: PAGE }), getHistory()]);
  return { ...page, points };
}

export function view({ tubes, matched, points }, params, server) {
  const latest = points.at(-1) ?? { puts: 0, deletes: 0 };
  const filter = h('input.end', {
    type: 'search', id: 'filter', placeholder: 'Filter by name', 'aria-label': 'Filter tubes by name',
    autocapitalize: 'off', autocomplete: 'off', value: params.filter ?? '',
    oninput: ({ target }) => vary({ filter: target.value, offset: null }),
  });
  return [
    heading('Overview', null, action('Add job', () => addJob(), 'primary')),
    h('div.tiles', { key: 'tiles' },
      tile('Ready', brief(server.ready), 'for a worker', 'ready'),
      tile('Reserved', brief(server.reserved), 'being worked', 'reserved'),
      tile('Delayed', brief(server.delayed), 'due later', 'delayed'),
      tile('Buried', brief(server.buried), 'need a kick', 'buried'),
      tile('Finished', `${brief(latest.deletes)}/s`, `${brief(latest.puts)}/s put`),
      tile('Workers', number(server.workers), `${number(server.waiting)} idle`)),
    charts(points),
    card('Tubes', [h('span.muted', number(matched)), filter], tubes.length > 0
      ? [table(columns(params), tubes, (t) => t.name), pages(params, tubes, matched)]
      : empty('No tubes match', 'A tube exists while it has jobs or clients.', h('a.button', { href: href('') }, 'Show all tubes'))),
    h('div.columns.later', { key: 'server' }, serverCard(server), totalsCard(server), server.node && clusterCard(server.node)),
  ];
}

function columns({ sort = 'name', order = 'asc' }) {
  function sortable(key, label, cell) {
    const [first, second] = key === 'name' ? ['asc', 'desc'] : ['desc', 'asc'];
    const onclick = () => vary({ sort: key, order: key === sort && order === first ? second : first, offset: null });
    return { label, cell, class: key === 'name' ? 'lead' : 'number', heading: button(label, onclick), sort: key === sort && `${order}ending` };
  }
  const jobs = (state) => (t) => (t[state]
    ? h('a', { href: href('tube', { name: t.name, state }) }, count(t[state], state === 'buried' && 'alarm'))
    : count(0));
  return [
    sortable('name', 'Tube', (t) => [tubeLink(t.name), badges(t)]),
    { label: 'Ready, 5 min', class: 'wide', cell: (t) => sparkline(t.trend) },
    ...STATES.map((state) => sortable(state, capital(state), jobs(state))),
    sortable('waited', 'Wait', (t) => (t.ready ? duration(t.waited) : none)),
    sortable('watching', 'Watchers', (t) => count(t.watching)),
    sortable('puts', 'Puts', (t) => count(t.puts)),
    sortable('deletes', 'Deletes', (t) => count(t.deletes)),
  ];
}

function pages(params, tubes, matched) {
  const offset = Number(params.offset ?? 0);
  return pager(`${number(offset + 1)}–${number(offset + tubes.length)} of ${number(matched)}`, {
    Previous: offset > 0 && varied({ offset: Math.max(0, offset - PAGE) }),
    Next: offset + PAGE < matched && varied({ offset: offset + PAGE }),
  });
}

const serverCard = (server) => card('Server', h('div.actions', drainActions(server)), facts(
  ['Version', server.version],
  ['Up for', duration(server.uptime)],
  ['Memory', bytes(server.memory), server.max_memory > 0 && ` of ${bytes(server.max_memory)}`],
  !server.node && ['Log', server.log_bytes === null ? 'None: jobs end with the process' : bytes(server.log_bytes)],
  ['Largest job', bytes(server.max_job_size)],
  ['Connections', number(server.connections)],
));

// totals are the counters that a server and a tube both have.
export const totals = (of) => [
  ['Puts', count(of.puts)],
  ['Deletes', count(of.deletes)],
  ['Timeouts', count(of.timeouts)],
  ['Buries', count(of.buries)],
  ['Deduplicated', count(of.duplicates)],
  ['Dead-lettered', count(of.dead_letters)],
];

const totalsCard = (server) => card('Since the start', null, facts(
  ...totals(server),
  ...Object.entries(server.refusals).map(([cause, n]) => n > 0 && [`Refused: ${cause.replace('_', ' ')}`, count(n, 'alarm')]),
));

const clusterCard = (node) => card('Cluster', null, facts(
  ['This node', node.name],
  ['Role', capital(node.role)],
  ['Leader', node.leader || h('span.alarm', 'None')],
  ['Term', number(node.term)],
  ['Entries behind', count(node.lag)],
  ['Rules', node.rules_differ ? h('span.alarm', 'Not those in force') : 'In force'],
));
