// Why a tube's jobs are, or are not, being worked.

import { duration } from '../format.js';
import { badge } from './widgets.js';

/** The length of a pause that has no end. */
export const ENDLESS_PAUSE = 2 ** 32 - 1;

/**
 * Returns a label and a sentence, or nothing if workers can get jobs.
 * @param {Tube} tube
 * @returns {[label: string, sentence: string] | null}
 */
export function hindrance(tube) {
  switch (tube.held_back) {
    case 'paused':
      return ['Paused', `Workers get no jobs from this tube ${tube.pause === ENDLESS_PAUSE ? 'until it is resumed' : `for another ${duration(tube.pause_left)}`}.`];
    case 'concurrency':
      return ['At concurrency', `Its policy allows ${tube.policy?.concurrency} reserved at once. The next job goes out when one comes back.`];
    case 'rate':
      return ['Rate-limited', `It has reached its policy’s rate of ${tube.policy?.rate}. The next job goes out when that allows.`];
    case 'order':
      return ['In order', 'Its jobs go out one at a time, and an earlier one is reserved or delayed.'];
    case 'groups':
      return ['Groups held back', 'Each group with a ready job is at a limit, or waits for an earlier job.'];
    case 'regrouping':
      return ['Regrouping', 'Its policy has changed. Jobs go out again once they are sorted into groups.'];
    case 'expiring':
      return ['Expiring', 'Jobs go out again once those that have expired are taken out.'];
  }
  const unworked = tube.ready > 0 && tube.workers === 0 && tube.reserved === 0;
  return unworked ? ['No workers', 'Jobs are ready, but no worker watches this tube.'] : null;
}

/** @param {Tube} tube */
export function badges(tube) {
  const held = hindrance(tube);
  const settings = Object.entries(tube.policy ?? {}).map(([key, value]) => `${key} = ${value}`);
  return [held && badge('warn', ...held), settings.length > 1 && badge('plain', 'Policy', settings.join('\n'))];
}
