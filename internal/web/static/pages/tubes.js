// The first page: the server's totals, and the table of tubes.

import { addJob } from '../actions/add.js';
import { drainActions } from '../actions/drain.js';
import { h } from '../dom.js';
import { brief, bytes, capital, duration, number, plural } from '../format.js';
import { endedPauses, followPauses } from '../pauses.js';
import { charts, latestRates, periodOf, sparkline } from '../ui/chart.js';
import { filterBox } from '../ui/fields.js';
import { offsetPager, pageSize } from '../ui/pager.js';
import { sortable, table } from '../ui/table.js';
import { STATES, action, card, count, empty, facts, heading, homeLink, none, notice, tile } from '../ui/widgets.js';
import { totals } from './totals.js';
import { TUBE_COLUMNS } from './tubecolumns.js';
import { silentWorkers } from './workers.js';

const PAGE = 50;

export const title = () => 'Tubes';

/**
 * @param {Reader} api
 * @param {Params} params
 */
export async function load(api, params) {
  const { filter, sort, order, offset } = params;
  const period = periodOf(params);
  const [page, hour, longer] = await Promise.all([
    api.get('tubes', { filter: filter?.trim(), sort, order, offset, limit: pageSize(params, PAGE) }),
    api.chart('hour'),
    period === 'hour' ? null : api.chart(period),
  ]);
  await followPauses(api, page.tubes.filter((t) => t.pause).map((t) => ({ tube: t.name })));
  return { ...page, chart: longer ?? hour, latest: latestRates(hour) };
}

/** @type {Page<Awaited<ReturnType<typeof load>>>['view']} */
export function view({ tubes, matched, lost, chart, latest }, params, server) {
  const unused = server.puts === 0 && STATES.every((state) => server[state] === 0) && !tubes.some((t) => t.history);
  return [
    heading('Overview', null, drainActions(server), action('Add job', () => addJob(), 'primary')),
    endedPauses(),
    silentWorkers(lost),
    unused && notice('plain', 'No jobs yet', 'Connect any beanstalkd client to ', addresses(server), '.'),
    h('div.tiles',
      tile('Ready', brief(server.ready), 'for a worker', 'ready'),
      tile('Reserved', brief(server.reserved), 'being worked', 'reserved'),
      tile('Delayed', brief(server.delayed), 'due later', 'delayed'),
      tile('Buried', brief(server.buried), 'need a kick', 'buried'),
      tile('Finished', latest ? `${brief(latest.finished)}/s` : '–', latest ? `${brief(latest.puts)}/s put` : 'being measured'),
      tile('Workers', number(server.workers), `${number(server.idle)} idle`)),
    charts(chart),
    card('Tubes', [h('span.muted', number(matched)), filterBox('Filter by name')], table({
      columns: columns({ sort: 'name', order: 'asc', ...params }), rows: tubes, keyOf: (t) => t.name, params,
      empty: empty('No tubes match', 'A tube is listed while it has jobs, clients or a history.', homeLink()),
      footer: (rows) => (matched > 20 || params.offset) && offsetPager(params, pageSize(params, PAGE), rows.length, matched),
    })),
    h('div.columns.later', serverCard(server), totalsCard(server), server.node && clusterCard(server.node)),
  ];
}

/**
 * A server that listens on all of its host's addresses is most likely reached as this page was.
 * @param {Server} server
 */
const addresses = (server) => server.addresses?.map((address, i) =>
  [i > 0 && ' or ', h('code', address.replace(/^(0\.0\.0\.0|\[::\])(?=:)/, location.hostname))]);

/** @type {(params: Params) => import('../ui/table.js').Column<Tube>[]} */
function columns(params) {
  const [name, ...figures] = TUBE_COLUMNS.map((column) =>
    ({ ...column, ...sortable(params, column.order, column.label, column.order === 'name' ? 'asc' : 'desc') }));
  return [
    name,
    { label: 'Ready, 5 min', class: 'wide', cell: (t) => sparkline(t.trend) },
    ...figures,
    { ...sortable(params, 'bytes', 'Size'), class: 'number wide', cell: (t) => (t.bytes ? bytes(t.bytes) : none()) },
  ];
}

/** @param {BodyCache | null} cache */
const cacheFacts = (cache) => (cache ? [
  ['Body cache', `${bytes(cache.bytes)} of ${bytes(cache.limit)}`],
  ['Bodies only on disk', count(cache.absent)],
  ['Cache hits', `${number(cache.hits)} of ${plural(cache.hits + cache.misses, 'reservation')}`],
] : []);

/** @param {Server} server */
const serverCard = (server) => card('Server', null, facts(
  ['Version', server.version],
  ['Address', addresses(server)],
  ['Up for', duration(server.uptime)],
  ['Memory', bytes(server.memory), server.max_memory > 0 && ` of ${bytes(server.max_memory)}`],
  !server.node && ['Log', server.log_bytes === null ? 'None: jobs end with the process' : bytes(server.log_bytes)],
  server.disk_free !== null && ['Free on its disk', bytes(server.disk_free)],
  ...cacheFacts(server.body_cache),
  ['Limit on a job’s size', bytes(server.max_job_size)],
  ['Connections', number(server.connections)],
));

/** @param {Server} server */
const totalsCard = (server) => card('Since the start', null, facts(
  ...totals(server),
  ...Object.entries(server.refusals).map(([cause, n]) => n > 0 && [`Refused: ${cause.replaceAll('_', ' ')}`, count(n, 'alarm')]),
));

/** @param {ClusterNode} node */
const clusterCard = (node) => card('Cluster', null, facts(
  ['This node', node.name],
  ['Role', capital(node.role)],
  ['Leader', node.leader || h('span.alarm', 'None')],
  ['Term', number(node.term)],
  ['Entries behind', count(node.lag)],
  ['Rules', node.rules_differ ? h('span.alarm', 'Not those in force') : 'In force'],
));
