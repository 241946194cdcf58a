// The changes to the jobs that the user has ticked.

import { change, hasStatus } from '../api.js';
import { number, plural, sentence } from '../format.js';
import { ask } from '../ui/dialog.js';
import { tubeField } from '../ui/fields.js';
import { action } from '../ui/widgets.js';
import { canKick } from './job.js';

/** @typedef {{ verb: string, done: string, path: string, method?: string, fits?: (job: Job) => boolean }} Change */

/** @type {Change[]} */
const CHANGES = [
  { verb: 'Send back', done: 'Sent back', path: '/return', fits: (job) => Boolean(job.origin) },
  { verb: 'Kick', done: 'Kicked', path: '/kick', fits: canKick },
  { verb: 'Move', done: 'Moved', path: '/move' },
  { verb: 'Delete', done: 'Deleted', path: '', method: 'DELETE' },
];

const MOST_NAMED = 50;

/** @param {Job[]} jobs */
const names = (jobs) =>
  jobs.slice(0, MOST_NAMED).map(({ id }) => `#${id}`).join(', ') + (jobs.length > MOST_NAMED ? ` and ${number(jobs.length - MOST_NAMED)} more` : '');

/**
 * Changes one job after another, and passes over those that have moved on. Each loses its tick, so the rest can be tried again.
 * @type {(kind: Change, jobs: Job[], ticked: Map<number, Job>) => void}
 */
function changeEach({ verb, done, path, method = 'POST' }, jobs, ticked) {
  let [changed, passed] = [0, 0];
  const update = ask({
    title: `${verb} ${plural(jobs.length, 'ticked job')}?`,
    text: names(jobs),
    fields: verb === 'Move' && tubeField('To the tube', 'to'),
    verb,
    destroys: method === 'DELETE',
    async run(values, isWanted) {
      const to = values.to?.trim();
      if (to === jobs[0].tube) throw new Error(`the jobs are already in ${to}`);
      for (const { id, tube, state } of jobs.slice(changed + passed)) {
        if (!isWanted()) break;
        update({ progress: { done: changed + passed, of: jobs.length } });
        try {
          await change(`jobs/${id}${path}`, { tube, state, to }, { method });
          changed++;
        } catch (error) {
          if (!hasStatus(error, 404, 409)) throw new Error(`${sentence(error)} ${done} ${plural(changed, 'job')} before that`, { cause: error });
          passed++;
        }
        ticked.delete(id);
      }
      const left = jobs.length - changed - passed;
      return [
        `${done} ${plural(changed, 'job')}.`,
        passed > 0 && ` Left alone ${plural(passed, 'job')} that had moved on.`,
        left > 0 && ` Cancelled with ${plural(left, 'job')} to go.`,
      ];
    },
  });
}

/** @param {Map<number, Job>} ticked all of one tube and state, by their ids */
export const tickedActions = (ticked) => CHANGES.map((kind) => {
  const jobs = [...ticked.values()].filter(kind.fits ?? Boolean);
  return jobs.length > 0 && action(`${kind.verb} ticked`, () => changeEach(kind, jobs, ticked), kind.method ? 'bad' : '');
});
