// Closing a connection.

import { change } from '../api.js';
import { plural } from '../format.js';
import { ask } from '../ui/dialog.js';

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
