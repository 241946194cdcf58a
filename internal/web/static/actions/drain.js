// Turning drain mode on and off.

import { change } from '../api.js';
import { capital } from '../format.js';
import { ask, perform } from '../ui/dialog.js';
import { action } from '../ui/widgets.js';

/** @type {(subject: string, refused: string, all: boolean) => void} */
const startDrain = (subject, refused, all) => ask({
  title: `Drain ${subject}?`,
  text: `${refused} will be refused, while workers finish the jobs that are there.`,
  verb: 'Drain',
  destroys: true,
  async run() {
    await change('drain', { on: true, all });
    return `${capital(subject)} is draining.`;
  },
});

/** @param {Server} server */
export const drainActions = ({ draining, node }) => node ? [
  !node.draining && !node.cluster_draining && action('Drain this node', () => startDrain(`node ${node.name}`, 'Puts on this node alone', false)),
  !node.cluster_draining && action('Drain all nodes', () => startDrain('the whole cluster', 'Puts on every node', true)),
] : !draining && action('Drain', () => startDrain('the server', 'Every put', false));

/** @type {(subject: string, all: boolean) => void} */
export const stopDrain = (subject, all) => perform(async () => {
  await change('drain', { on: false, all });
  return `${subject} is no longer draining.`;
});
