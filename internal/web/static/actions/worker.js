// Taking work from a worker.

import { change } from '../api.js';
import { plural } from '../format.js';
import { ask } from '../ui/dialog.js';

/** @param {number} id */
export const releaseJob = (id) => ask({
  title: `Release job #${id}?`,
  text: 'It is taken from its worker and made ready for another. The worker is not told, so if it is still at it, the job runs twice.',
  verb: 'Release',
  destroys: true,
  async run() {
    await change(`jobs/${id}/release`);
    return `Released job #${id}.`;
  },
});

/** @param {Connection} c */
export const disconnect = (c) => ask({
  title: `Disconnect ${c.supervisor ? 'the supervisor' : c.name || c.address}?`,
  text: [
    `Connection ${c.id} is closed. Its process is not stopped, and may connect again. `,
    c.reserved > 0 && `It holds ${plural(c.reserved, 'job')}. `,
    c.worker && 'Any job that it holds goes to another worker, and so may run twice.',
  ],
  verb: 'Disconnect',
  destroys: true,
  async run() {
    await change(`connections/${c.id}`, {}, { method: 'DELETE' });
    return `Closed connection ${c.id}.`;
  },
});
