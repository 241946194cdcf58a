// Has the failed jobs of a group run once more.

import { change, hasStatus, reader } from '../api.js';
import { plural, sentence } from '../format.js';
import { forgetSearch } from '../search.js';
import { storyOf, successorOf } from '../story.js';
import { ask, closeDialog } from '../ui/dialog.js';

/** @param {FoundJob} job */
export const canRepeat = ({ successor, state, origin, body_kept }) =>
  !successor && state !== 'reserved' && Boolean(state === 'finished' ? body_kept : origin ?? state === 'buried');

/** @param {unknown} error */
export const isOfBatch = (error) => hasStatus(error, 409) && sentence(error).includes('Laravel batch');

export const BATCH_WARNING = 'A Laravel batch counts a job that is put again twice, and so may finish early. artisan queue:retry has no such fault.';

/**
 * Reports whether it has put the job. The key is the same in every tab, so of two that pass the
 * check at once only one puts it.
 * @type {(job: FoundJob, force: boolean) => Promise<boolean>}
 */
async function repeat({ id, tube, state, origin, time }, force) {
  if (successorOf(id, await storyOf(reader(), id))) return false;
  if (state !== 'finished') return change(`jobs/${id}/${origin ? 'return' : 'kick'}`, { tube, state }).then(() => true);
  /** @type {Added} */
  const added = await change(`finished/${id}/put-again`, { force }, { headers: { 'Idempotency-Key': `again ${id} ${time}` } });
  return !added.repeated && !added.duplicate;
}

/**
 * @param {FoundJob[]} jobs
 * @param {boolean} force
 * @param {(done: number) => boolean} goOn is told the progress before each job
 */
async function repeatEach(jobs, force, goOn) {
  /** @type {FoundJob[]} */
  const batched = [];
  let [put, passed, stopped] = [0, 0, false];
  for (const [done, job] of jobs.entries()) {
    stopped = !goOn(done);
    if (stopped) break;
    try {
      if (await repeat(job, force)) put++;
      else passed++;
    } catch (error) {
      if (isOfBatch(error)) batched.push(job);
      else if (hasStatus(error, 404, 409, 422)) passed++;
      else throw new Error(`${sentence(error)} Put ${plural(put, 'job')} again before that`, { cause: error });
    }
  }
  const message = [
    stopped && 'Stopped.', `Put ${plural(put, 'job')} again.`, passed && `Left alone ${plural(passed, 'job')} that had been put again or had moved on.`,
  ];
  return { message: message.filter(Boolean).join(' '), batched };
}

/**
 * Takes exactly these jobs. Those of a batch need a second answer.
 * @param {FoundJob[]} jobs
 */
export function repeatAll(jobs, force = false) {
  const update = ask({
    title: force ? `Put ${plural(jobs.length, 'job')} of a batch again too?` : `Put ${plural(jobs.length, 'job')} again?`,
    text: force ? BATCH_WARNING : 'Each runs once more in its tube, unless it has been put again or has succeeded by then. ' +
      'Laravel’s failed_jobs keeps its rows, so do not retry them there as well.',
    verb: force ? 'Put again anyway' : 'Put again',
    destroys: force,
    async run(_values, isWanted) {
      const { message, batched } = await repeatEach(jobs, force, (done) => {
        update({ progress: { done, of: jobs.length } });
        return isWanted();
      }).finally(forgetSearch);
      if (batched.length > 0 && isWanted()) {
        closeDialog(); // so that the focus starts on Cancel
        repeatAll(batched, true);
      }
      return message;
    },
  });
}
