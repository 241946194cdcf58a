// Pausing and resuming a tube, or one of its groups.

import { change } from '../api.js';
import { duration } from '../format.js';
import { forgetPause, rememberPause } from '../pauses.js';
import { ask, perform } from '../ui/dialog.js';
import { choice, field } from '../ui/fields.js';
import { ENDLESS_PAUSE } from '../ui/status.js';

/** @import { Pause } from '../pauses.js' */

const length = () => choice('For', 'seconds', [[300, '5 minutes'], [900, '15 minutes'], [3600, '1 hour'], [86400, '1 day'], [ENDLESS_PAUSE, 'Until resumed']]);

/** @type {(pause: Pause, seconds: number) => Promise<string>} */
async function setPause({ tube, group }, seconds) {
  await change(group === undefined ? 'tube/pause' : 'group/pause', { tube, name: group, seconds });
  (seconds ? rememberPause : forgetPause)({ tube, group });
  const what = group === undefined ? tube : `the group ${group} of ${tube}`;
  if (!seconds) return `Resumed ${what}.`;
  return `Paused ${what} ${seconds === ENDLESS_PAUSE ? 'until it is resumed' : `for ${duration(seconds)}`}.`;
}

/** @param {string} tube */
export const pause = (tube) => ask({
  title: `Pause ${tube}`,
  text: 'Workers get no new jobs from it. Producers can still put.',
  fields: length(),
  verb: 'Pause',
  run: ({ seconds }) => setPause({ tube }, Number(seconds)),
});

/** @type {(tube: string, name?: string) => void} */
export const pauseGroup = (tube, name = '') => ask({
  title: `Pause a group of ${tube}`,
  text: 'Workers get no new jobs of this group, and the other groups go on. Producers can still put.',
  fields: [field('Group', 'group', { defaultValue: name, required: true, pattern: '.*\\S.*', readonly: Boolean(name) }), length()],
  verb: 'Pause',
  run: ({ group, seconds }) => setPause({ tube, group: name || group.trim() }, Number(seconds)),
});

/** @type {(tube: string, group?: string) => Promise<void>} */
export const resume = (tube, group) => perform(() => setPause({ tube, group }, 0));
