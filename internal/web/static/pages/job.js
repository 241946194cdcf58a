// One job, live or finished: its outcome, its body, its counters and its timeline.

import { jobActions } from '../actions/job.js';
import { hasStatus, url } from '../api.js';
import { h } from '../dom.js';
import { capital, duration, moment, number } from '../format.js';
import { href } from '../route.js';
import { isReported, storyOf, successorOf } from '../story.js';
import { legible } from '../ui/text.js';
import { badge, card, count, empty, facts, heading, homeLink, notice, tubeLink } from '../ui/widgets.js';
import { bodyCards, readable } from './body.js';
import { outcomeBadge, report, stateBadges, successorNote } from './report.js';
import { ending, timeline } from './timeline.js';

/** @typedef {{ job?: Job, body?: ReturnType<typeof readable>, events?: StoryEvent[], gone?: boolean }} Data */

/** @param {Params} params */
export const title = ({ id }) => `Job #${id}`;

/** @param {Job} job */
const pathOf = ({ id, state }) => /** @type {const} */ (`${state === 'finished' ? 'finished' : 'jobs'}/${id}`);

/**
 * This read may be the one that finds a job damaged, which is then marked so.
 * @type {(api: Reader, job: Job) => Promise<Preview | null>}
 */
const previewOf = (api, job) => api.find(`${pathOf(job)}/preview`).catch((error) => {
  if (!hasStatus(error, 500)) throw error;
  job.damage = 'unreadable';
  return null;
});

/** @param {Job} job */
function noBody({ damage }) {
  if (!damage) return empty('Not kept', 'The job has ended, and the history does not have its body.');
  return empty('Damaged', damage === 'lost'
    ? 'Its body could not be read from the disk, and is lost. No worker can get the job, so delete it.'
    : 'Its body cannot be read from the disk. No worker can get the job until a read succeeds.');
}

/**
 * A body never changes, so it is fetched once. It stays on show when the job is
 * gone, since a worker may finish it at any moment.
 * @type {Page<Data>['load']}
 */
export async function load(api, params, last) {
  const id = Number(params.id);
  const job = await api.find(`jobs/${id}`) ?? await api.find(`finished/${id}`);
  if (!job) return { ...last, gone: true };
  // A server without a log uses its ids again after a restart.
  const known = last?.job && !last.gone && job.age >= last.job.age ? last.body : undefined;
  const [preview, events] = await Promise.all([known || job.damage ? null : previewOf(api, job), storyOf(api, id)]);
  return { job, body: preview ? readable(preview) : known, events };
}

/** @type {Page<Data>['view']} */
export function view({ job, gone, body, events = [] }, params) {
  if (!job) {
    const text = 'It never existed, or it has finished and is not in the history.';
    return [heading(title(params)), h('section.card', empty('There is no such job', text,
      h('a.button', { href: href('search', { q: params.id }) }, 'Search for this number'), homeLink()))];
  }
  const notes = [gone ? badge('plain', 'Gone') : stateBadges(job), ' in ', tubeLink(job.tube, gone ? {} : { state: job.state })];
  const attempt = events.findLast((e) => e.job === job.id && isReported(e));
  const successor = job.state === 'finished' && successorOf(job.id, events);
  return [
    heading(title(params), notes, !gone && jobActions(job)),
    gone && notice('plain', 'This job is gone', 'It has been finished or deleted. This is how it last looked.'),
    successor && notice('plain', 'Another job has taken over', successorNote(successor), '.'),
    h('div.columns.sided',
      h('div.stack',
        (attempt?.reason || attempt?.trace) && card('Last report', [outcomeBadge(attempt), h('span.muted', moment(attempt.time))], report(attempt)),
        body ? bodyCards(body, !gone && url(`${pathOf(job)}/body`).href) : card('Body', null, noBody(job))),
      h('div.stack', card('Details', null, details(job, body)), timeline(events, job.id))),
  ];
}

/** @type {(job: Job, body?: Preview) => Content} */
const details = (job, body) => facts(
  body?.class && [`${body.framework} class`, h('strong', legible(body.class))],
  body?.chain && ['Then, in its chain', body.chain.map((name) => h('div', legible(name)))],
  job.origin && ['Came from', tubeLink(job.origin)],
  job.group && ['Group', h('a', { href: href('tube', { name: job.tube, group: job.group }) }, legible(job.group))],
  job.holder && ['Held by', h('a', { href: href('workers', { mark: job.holder }) }, `connection ${job.holder}`)],
  job.state === 'reserved' && ['Held for', duration(job.held ?? 0)],
  job.state === 'reserved' && ['Time left', duration(job.time_left)],
  job.state === 'delayed' && ['Due in', duration(job.time_left)],
  job.state === 'finished' && [ending(job), moment(job.time ?? 0)],
  job.expires_in !== undefined && ['Expires in', duration(job.expires_in)],
  ['Priority', job.priority],
  ['Age', duration(job.age)],
  ['Time to run', duration(job.ttr)],
  ['Attempts', number(job.attempts)],
  .../** @type {const} */ (['reserves', 'timeouts', 'releases', 'buries', 'kicks']).map((key) => [capital(key), count(job[key])]),
);
