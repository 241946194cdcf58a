// The nodes of a cluster, as this one has last heard from them.

import { drainActions } from '../actions/drain.js';
import { h } from '../dom.js';
import { bytes, capital, duration, number, plural, sentence } from '../format.js';
import { table } from '../ui/table.js';
import { badge, card, count, empty, heading, homeLink, none } from '../ui/widgets.js';

export const title = () => 'Nodes';

/** @param {Reader} api */
export const load = (api) => api.get('nodes');

/** @type {Page<Awaited<ReturnType<typeof load>>>['view']} */
export function view({ nodes, level }, params, server) {
  if (!server.node) return [heading('Nodes'), h('section.card', empty('There is no cluster', 'This server runs by itself.', homeLink()))];
  const answering = nodes.filter((n) => n.lag !== null).length;
  return [
    heading('Nodes', `${number(answering)} of ${plural(nodes.length, 'node')} in touch${level ? ` · feature level ${level}` : ''}`, drainActions(server)),
    card('Members', h('span.muted', `as node ${nodes.find((n) => n.self)?.name ?? server.node.name} finds them`), table({
      columns: COLUMNS, rows: nodes, keyOf: (n) => n.name, params, marked: (n) => n.name === params.mark,
      empty: empty('No members yet', 'This node is starting.'),
    })),
  ];
}

/** @param {Member} n */
function role(n) {
  if (n.missing) return badge('bad', 'Missing');
  if (n.lag !== null && n.role !== 'joining' && !n.leader) return badge('bad', 'No leader', 'It needs a majority to elect one.');
  return badge({ leader: 'ready', follower: 'plain' }[n.role] ?? 'warn', capital(n.role));
}

/** @param {Member} n */
function heard(n) {
  if (n.self) return 'This node';
  if (n.heard === null) return h('span', { class: n.missing && 'alarm' }, 'Not since this node started');
  return h('span', { class: n.missing && 'alarm' }, `${duration(n.heard)} ago`);
}

/**
 * A node of release 28ebc95 tells only how much its files could take.
 * @param {Member} n
 */
function disk(n) {
  if (n.disk_free !== null) return `${bytes(n.disk_free)} free`;
  return n.disk_capacity ? h('span', { title: 'Its own files, and the free space beside them' }, `${bytes(n.disk_capacity)} of room`) : none();
}

/** @type {import('../ui/table.js').Column<Member>[]} */
const COLUMNS = [
  {
    label: 'Node', class: 'lead',
    cell: (n) => [h('strong', n.name), h('span.muted', ` ${n.address}`), n.note && h('p.node-note', sentence(n.note))],
  },
  { label: 'Role', class: 'double', cell: role },
  { label: 'Last heard', class: 'double', cell: heard },
  { label: 'Entries behind', class: 'number double', cell: (n) => (n.lag === null ? none() : count(n.lag)) },
  { label: 'Disk', class: 'number double', cell: disk },
  { label: 'Version', class: 'triple', cell: (n) => (n.level ? [n.version, h('span.muted.nowrap', ` level ${n.level}`)] : none()) },
];
