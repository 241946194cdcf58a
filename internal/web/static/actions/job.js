// The changes to jobs that the user has picked, one at a time.

import { change } from '../api.js';
import { ask, perform } from '../ui/dialog.js';
import { tubeField } from '../ui/fields.js';
import { action, jobLink, tubeLink } from '../ui/widgets.js';
import { putAgain } from './add.js';

/** @typedef {{ id: number, tube?: string, state: string }} Shown */

/**
 * The server leaves a job alone that is no longer where the page showed it.
 * @param {Shown} job
 */
const asShown = ({ tube, state }) => ({ tube, state });

/** @param {Job} job */
export const canKick = ({ state }) => state === 'buried' || state === 'delayed';

/** @param {Job} job */
const kickJob = (job) => perform(async () => {
  await change(`jobs/${job.id}/kick`, asShown(job));
  return ['Kicked job ', jobLink(job.id), '.'];
});

/** @type {(job: Job, origin: string) => void} */
const returnJob = (job, origin) => perform(async () => {
  await change(`jobs/${job.id}/return`, asShown(job));
  return ['Sent job ', jobLink(job.id), ' back to ', tubeLink(origin), '.'];
});

/** @param {Job} job */
const moveJob = (job) => ask({
  title: `Move job #${job.id}`,
  text: 'It keeps its id.',
  fields: tubeField('To the tube', 'to'),
  verb: 'Move',
  async run({ to }) {
    await change(`jobs/${job.id}/move`, { ...asShown(job), to: to.trim() });
    return ['Moved job ', jobLink(job.id), ' to ', tubeLink(to.trim()), '.'];
  },
});

/** @param {Job} job */
const deleteJob = (job) => ask({
  title: `Delete job #${job.id}?`,
  text: `It will be removed from ${job.tube} for good.`,
  verb: 'Delete',
  destroys: true,
  async run() {
    await change(`jobs/${job.id}`, asShown(job), { method: 'DELETE' });
    return `Deleted job #${job.id}.`;
  },
});

/** @param {Shown & { holder?: number }} job */
export const releaseJob = (job) => ask({
  title: `Release job #${job.id} from its worker?`,
  text: 'It becomes ready at once. Its worker is not stopped, so if that is still at it, the work is done twice.',
  verb: 'Release',
  destroys: true,
  async run() {
    await change(`jobs/${job.id}/release`, { ...asShown(job), holder: job.holder });
    return ['Released job ', jobLink(job.id), '.'];
  },
});

/** @param {Job} job */
export function jobActions(job) {
  const { state, origin } = job;
  if (state === 'finished') return job.body_kept && action('Put again', () => putAgain(job));
  if (state === 'reserved') return action('Release', () => releaseJob(job));
  return [
    origin && action('Send back', () => returnJob(job, origin)),
    canKick(job) && action('Kick', () => kickJob(job)),
    action('Move', () => moveJob(job)),
    action('Delete', () => deleteJob(job), 'bad'),
  ];
}
