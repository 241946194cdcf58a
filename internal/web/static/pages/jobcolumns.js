// What a row says of a job.

import { jobActions } from '../actions/job.js';
import { h } from '../dom.js';
import { bytes, capital, duration, exactly, moment } from '../format.js';
import { href, varied } from '../route.js';
import { legible, unescaped } from '../ui/text.js';
import { badge, count, jobLink, none, tubeLink } from '../ui/widgets.js';
import { ending } from './timeline.js';

/** @type {(state: string, grouped: boolean) => (import('../ui/table.js').Column<ListedJob> | false)[]} */
export function jobColumns(state, grouped) {
  const finished = state === 'finished';
  return [
    { label: 'Job', class: 'lead', cell: (job) => [jobLink(job.id), job.origin && h('span.muted', ' from ', tubeLink(job.origin))] },
    { label: 'Body', class: 'excerpt', cell: (job) => [h('a', { href: href('job', { id: job.id }), tabindex: -1, title: job.summary }, outline(job)), reason(job)] },
    grouped && { label: 'Group', class: 'group', cell: ({ group = '' }) => h('a', { href: varied({ group, after: null }) }, legible(group)) },
    !finished && { label: 'Priority', class: 'number', cell: (job) => job.priority },
    !finished && { label: 'Age', class: 'number', cell: (job) => duration(job.age) },
    state === 'reserved' && { label: 'Held for', class: 'number', cell: (job) => duration(job.held ?? 0) },
    (state === 'delayed' || state === 'reserved') &&
      { label: state === 'delayed' ? 'Due in' : 'Time left', class: 'number', cell: (job) => duration(job.time_left) },
    finished && { label: 'Ended', class: 'double nowrap', cell: (job) => [job.outcome ? capital(job.outcome) : ending(job), h('span.muted', ` ${moment(job.time ?? 0)}`)] },
    finished && { label: 'Ran', class: 'number', cell: (job) => (job.ran === undefined ? none() : exactly(job.ran)) },
    { label: 'Attempts', class: 'number', cell: (job) => count(job.attempts) },
    { label: 'Size', class: 'number', cell: (job) => bytes(job.size) },
    state !== 'reserved' && { label: 'Actions', heading: () => h('span.unseen', 'Actions'), class: 'tools', cell: (job) => h('div.actions', jobActions(job)) },
  ];
}

/** @param {ListedJob} job */
const reason = (job) => job.reason && h('p.cause', { title: job.reason }, legible(job.reason));

/** @param {ListedJob} job */
function outline(job) {
  if (job.damage) return [badge('bad', 'Damaged'), ' ', h('span.muted', 'Its body cannot be read from the disk')];
  if (job.class) {
    return [
      h('strong', legible(job.class.slice(job.class.lastIndexOf('\\') + 1))),
      job.encrypted && badge('plain', 'Encrypted'),
      job.chained && badge('plain', `${job.chained} more in its chain`),
      job.summary && [' ', h('span.muted', legible(job.summary))],
    ];
  }
  if (job.binary) return [badge('plain', 'Binary'), ' ', h('code', job.excerpt)];
  if (job.excerpt) return h('code', legible(/^\s*[[{"]/.test(job.excerpt) ? unescaped(job.excerpt) : job.excerpt));
  if (job.size === 0) return h('span.muted', 'Empty');
  return h('span.muted', job.state === 'finished' && !job.body_kept ? 'Too large to be kept' : 'Open to see it');
}
