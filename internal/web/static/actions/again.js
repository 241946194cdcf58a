// Has the failed jobs of a group run once more.

import { change, hasStatus, reader } from '../api.js';
import { part } from '../dom.js';
import { number, plural, sentence } from '../format.js';
import { forgetSearch } from '../search.js';
import { storyOf, successorOf } from '../story.js';
import { ask } from '../ui/dialog.js';

/** @param {FoundJob} job */
export const canRepeat = (job) => !job.successor && Boolean(job.state === 'finished' ? job.body_kept : job.origin ?? job.state === 'buried');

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
 * Goes through the jobs until the dialog is closed.
 * @type {(jobs: FoundJob[], force: boolean, show: (text: string) => void) => Promise<{ message: string, batched: FoundJob[] }>}
 */
async function repeatEach(jobs, force, show) {
  /** @type {FoundJob[]} */
  const batched = [];
  let [put, passed, closed] = [0, 0, false];
  part('dialog').addEventListener('close', () => (closed = true), { once: true });
  for (const [done, job] of jobs.entries()) {
    if (closed) break;
    show(`${number(done)} of ${number(jobs.length)} done. Closing this stops it.`);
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
    closed && 'Stopped.', `Put ${plural(put, 'job')} again.`, passed && `Left alone ${plural(passed, 'job')} that had been put again or had moved on.`,
  ];
  return { message: message.filter(Boolean).join(' '), batched: closed ? [] : batched };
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
    async run() {
      const { message, batched } = await repeatEach(jobs, force, (text) => update({ text })).finally(forgetSearch);
      if (batched.length > 0) repeatAll(batched, true);
      return message;
    },
  });
}
