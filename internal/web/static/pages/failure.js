// One group of failures: its latest trace, and the jobs that were given up.

import { canRepeat, repeatAll } from '../actions/again.js';
import { h } from '../dom.js';
import { moment, number, plural } from '../format.js';
import { href } from '../route.js';
import { currentSearch } from '../search.js';
import { storyOf, successorOf } from '../story.js';
import { legible } from '../ui/text.js';
import { action, card, empty, heading, jobLink, notice, tubeLink } from '../ui/widgets.js';
import { PLACE, foundList } from './found.js';
import { report, successorNote } from './report.js';

const REASON_BYTES = 200; // by which the server groups
const NO_CLASS = '(none)';

/** @type {(whole: string | undefined, short: string) => boolean} */
const hasReason = (whole = '', short) => whole === short ||
  (short.endsWith('...') && new Blob([whole]).size > REASON_BYTES && whole.startsWith(short.slice(0, -3)));

/**
 * The server's conditions take more than the group, so its rows are checked once more here.
 * @param {Reader} api
 * @param {Params} params
 */
export async function loadFailure(api, { name = '', reason = '', tube, since }) {
  const conditions = { class: name === NO_CLASS ? null : `\\${name}`, grep: reason.replace(/\.\.\.$/, '').split('\ufffd')[0], since };
  /** @param {FoundJob} job */
  const belongs = (job) => (job.class ?? NO_CLASS) === name && hasReason(job.reason, reason) && (!tube || [job.tube, job.origin].includes(tube));
  const search = currentSearch({ ...conditions, outcome: 'failed' }, (jobs, stories) =>
    Promise.all(jobs.filter(belongs).map(async (job) => ({ ...job, successor: successorOf(job.id, await storyOf(stories, job.id)) }))));

  const groups = await api.seldom('failures', { ...conditions, tube, limit: 1000 });
  const group = groups?.failures.find((f) => f.class === name && f.reason === reason);
  const story = group ? await storyOf(api, group.job) : [];
  return { search, group, latest: story.findLast((event) => event.job === group?.job && hasReason(event.reason, reason) && event.outcome) };
}

/** @param {FoundJob} job */
function fate(job) {
  if (job.successor) return successorNote(job.successor);
  return h('span.muted', canRepeat(job) ? 'Not put again' : job.state === 'finished' ? 'Its body is not kept' : 'In the queue again');
}

/** @type {(data: Awaited<ReturnType<typeof loadFailure>>, params: Params) => Content} */
export function failureView({ search, group, latest }, params) {
  const { name = '', reason, tube, since } = params;
  const waiting = search.jobs.filter(canRepeat);
  return [
    heading(name === NO_CLASS ? 'Failures without a class' : name,
      group && [`${plural(group.failed, 'attempt')} failed and ${number(group.retried)} retried`, tube && [' in ', tubeLink(tube)], `, since ${moment(group.first)}`],
      h('a.button', { href: href('failures', { tube, since }) }, 'All failures'),
      search.state !== 'running' && waiting.length > 0 && action(`Put ${plural(waiting.length, 'job')} again`, () => repeatAll(waiting))),
    search.jobs.some((job) => job.successor?.copy) && notice('plain', 'Symfony has kept copies',
      'Retry those with messenger:failed:retry. To put their originals again as well would run them twice.'),
    card('Latest attempt', group && h('span.muted', jobLink(group.job), ` at ${moment(group.last)}`),
      latest ? report(latest) : h('p.reason', legible(reason ?? 'No reason was given'))),
    card('Jobs that were given up', null, foundList(search, [
      { label: 'Job', class: 'lead', cell: (job) => jobLink(job.id) },
      { label: 'Body', class: 'excerpt', cell: (job) => h('span.muted', legible(job.summary ?? '')) },
      ...PLACE,
      { label: 'Since then', class: 'double', cell: fate },
    ], empty('None', 'These jobs have been tried again, or have left the history.'), params)),
  ];
}
