// What a worker has reported of an attempt: its outcome, reason and trace.

import { h } from '../dom.js';
import { capital } from '../format.js';
import { isReported } from '../story.js';
import { legible } from '../ui/text.js';
import { badge, jobLink, tubeLink } from '../ui/widgets.js';

/** @type {Record<string, string>} */
const TONES = { succeeded: 'ready', retried: 'warn', failed: 'bad' };

/** @param {{ outcome?: string }} attempt */
export const outcomeBadge = ({ outcome = '' }) => isReported({ outcome }) && badge(TONES[outcome], capital(outcome));

/** @param {Job} job */
export const stateBadges = (job) => (job.state === 'finished' && outcomeBadge(job)) || [badge(job.state, capital(job.state)), outcomeBadge(job)];

/** @param {string} trace */
export const traceText = (trace) => h('pre.trace', { tabindex: 0 }, legible(trace, '\n\r\t'));

/** @param {JobEvent} attempt */
export const report = ({ reason, trace }) => [reason && h('p.reason', legible(reason)), trace && traceText(trace)];

/** @param {Successor} successor */
export function successorNote({ id, tube, copy, succeeded }) {
  if (succeeded) return ['Succeeded as ', jobLink(id)];
  return [copy ? 'Copied to ' : 'Put again as ', jobLink(id), tube && [' in ', tubeLink(tube)]];
}
