// Whether a node has its cluster's present state, and which nodes it misses.

import { CallError } from './api.js';
import { h } from './dom.js';
import { href } from './route.js';
import { notice } from './ui/widgets.js';

const list = new Intl.ListFormat('en');

/** Is why a page cannot be had from a node that is not in step. */
export class OutOfStepError extends CallError {}

/**
 * Returns why the figures of a node may be old, or nothing if they are the cluster's.
 * @param {Server | null} server
 */
export function outOfStep(server) {
  const node = server?.node;
  if (!node || (node.leader && node.ready)) return null;
  if (node.role === 'joining') return { label: 'Joining', reason: `node ${node.name} is not in a cluster yet` };
  if (node.leader) return { label: 'Behind', reason: `node ${node.name} is catching up with its cluster, or leaving it` };
  if (node.ready) return { label: 'No leader', reason: `node ${node.name} has lost its leader, and waits for an election` };
  return { label: 'No majority', reason: `node ${node.name} cannot reach a majority of its cluster` };
}

/** @type {(server: Server, page: string) => Content} */
export function clusterNotices(server, page) {
  if (!server.node) return null;
  const { ready, missing, rules_differ: differs } = server.node;
  const link = page !== 'nodes' && h('a', { href: href('nodes') }, 'Show the nodes');
  const several = missing.length > 1;
  return [
    !ready && notice('bad', 'This node takes no clients', `They must use another, since ${outOfStep(server)?.reason}. `, link),
    missing.length > 0 && notice('bad', `${several ? 'Nodes' : 'Node'} ${list.format(missing)} ${several ? 'are' : 'is'} missing`,
      `This node gets no answer from ${several ? 'them' : 'it'}. The cluster works only while a majority is up. `, link),
    differs && notice('warn', 'This node’s config file differs', 'Its policies or schedules are not those in force in the cluster.'),
  ];
}
