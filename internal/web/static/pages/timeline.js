// The events of a job's story: its own, and those of its copies and repetitions.

import { h } from '../dom.js';
import { capital, exactly, moment } from '../format.js';
import { isCopy, isReported } from '../story.js';
import { legible } from '../ui/text.js';
import { card, empty, jobLink, tubeLink } from '../ui/widgets.js';
import { outcomeBadge, traceText } from './report.js';

/** @type {Record<string, string>} */
const EVENTS = {
  put: 'Put', reserve: 'Reserved', release: 'Released', timeout: 'Timed out', disconnect: 'Its worker disconnected', bury: 'Buried',
  'dead-letter': 'Dead-lettered', kick: 'Kicked', move: 'Moved', expire: 'Expired', flush: 'Flushed', delete: 'Deleted',
  revoke: 'Taken from its worker', 'taken-back': 'Taken back',
};

/** @param {{ event?: string, ran?: number, duplicate?: boolean, outcome?: string }} event */
export function ending({ event = '', ran, duplicate, outcome = '' }) {
  if (duplicate) return 'Put again, as a duplicate';
  if (event === 'delete' && isReported({ outcome })) return capital(outcome);
  return event === 'delete' && ran !== undefined ? 'Deleted by its worker' : EVENTS[event] ?? capital(event);
}

/** @type {(e: StoryEvent, story: StoryEvent[]) => Content} */
function what(e, story) {
  if (e.event !== 'put' || e.duplicate) return [h('strong', ending(e)), e.to && [' to ', tubeLink(e.to)], e.event !== 'delete' && [' ', outcomeBadge(e)]];
  const verb = isCopy(e, story) ? 'Copied' : e.from || e !== story[0] ? 'Put again' : 'Put';
  return [h('strong', verb), e.from && [' from ', jobLink(e.from)], e.tube && [' in ', tubeLink(e.tube)]];
}

/** @type {(e: StoryEvent, story: StoryEvent[], id: number) => Content} */
function entry(e, story, id) {
  const notes = [
    e.client && (e.node ? `${e.client} on ${e.node}` : e.client),
    e.event === 'reserve' && e.waited !== undefined && `after waiting ${exactly(e.waited)}`,
    e.event !== 'reserve' && e.ran !== undefined && `after running ${exactly(e.ran)}`,
  ];
  return h('li', { key: `${e.job} ${e.event} ${e.time}`, class: e.job !== id && 'other' },
    h('time', { datetime: e.time }, moment(e.time)),
    h('div', e.job !== id && [jobLink(e.job), ' '], what(e, story), ' ',
      h('span.muted', notes.filter(Boolean).join(', ')),
      e.reason && h('p', legible(e.reason)),
      e.trace && h('details', h('summary', 'Trace'), traceText(e.trace))));
}

/** @type {(story: StoryEvent[], id: number) => Content} */
export const timeline = (story, id) => card('Timeline', null, story.length > 0
  ? h('ol.timeline', story.map((e) => entry(e, story, id)))
  : empty('No events are kept', 'Its tube keeps no history, or its events are older than the history.'));
