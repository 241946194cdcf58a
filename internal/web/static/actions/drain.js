// Turning drain mode on and off.

import { change } from '../api.js';
import { capital } from '../format.js';
import { ask, perform } from '../ui/dialog.js';
import { action } from '../ui/widgets.js';

/**
 * A node is named, since a load balancer may send the call to another.
 * @typedef {{ all?: boolean, node?: string }} Scope
 */

/** @type {(subject: string, refused: string, scope: Scope) => void} */
const startDrain = (subject, refused, scope) => ask({
  title: `Drain ${subject}?`,
  text: `${refused} will be refused, while workers finish the jobs that are there.`,
  verb: 'Drain',
  destroys: true,
  async run() {
    await change('drain', { on: true, ...scope });
    return `${capital(subject)} is draining.`;
  },
});

/** @param {Server} server */
export const drainActions = ({ draining, node }) => node ? [
  !node.draining && !node.cluster_draining && action('Drain this node', () => startDrain(`node ${node.name}`, 'Puts on this node alone', { node: node.name })),
  !node.cluster_draining && action('Drain all nodes', () => startDrain('the whole cluster', 'Puts on every node', { all: true })),
] : !draining && action('Drain', () => startDrain('the server', 'Every put', {}));

/** @type {(subject: string, scope: Scope) => void} */
export const stopDrain = (subject, scope) => perform(async () => {
  await change('drain', { on: false, ...scope });
  return `${subject} is no longer draining.`;
});
