// Pausing and resuming a tube.

import { change } from '../api.js';
import { duration } from '../format.js';
import { ask, perform } from '../ui/dialog.js';
import { choice } from '../ui/fields.js';
import { ENDLESS_PAUSE } from '../ui/status.js';

/** @param {string} tube */
export const pause = (tube) => ask({
  title: `Pause ${tube}`,
  text: 'Workers get no new jobs from it. Producers can still put.',
  fields: choice('For', 'seconds', [[300, '5 minutes'], [900, '15 minutes'], [3600, '1 hour'], [86400, '1 day'], [ENDLESS_PAUSE, 'Until resumed']]),
  verb: 'Pause',
  async run({ seconds }) {
    await change('tube/pause', { tube, seconds });
    return `Paused ${tube} ${Number(seconds) === ENDLESS_PAUSE ? 'until it is resumed' : `for ${duration(Number(seconds))}`}.`;
  },
});

/** @param {string} tube */
export const resume = (tube) => perform(async () => {
  await change('tube/pause', { tube, seconds: 0 });
  return `Resumed ${tube}.`;
});
