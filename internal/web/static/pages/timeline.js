// The events of one job's life.

import { h } from '../dom.js';
import { capital, exactly, moment } from '../format.js';
import { card, empty, tubeLink } from '../ui/widgets.js';

/** @type {Record<string, string>} */
const EVENTS = {
  put: 'Put', reserve: 'Reserved', release: 'Released', timeout: 'Timed out', disconnect: 'Its worker disconnected', bury: 'Buried',
  'dead-letter': 'Dead-lettered', kick: 'Kicked', move: 'Moved', expire: 'Expired', flush: 'Flushed', delete: 'Deleted',
};

/** @param {{ event?: string, ran?: number, duplicate?: boolean }} event */
export function ending({ event = '', ran, duplicate }) {
  if (duplicate) return 'Put again, as a duplicate';
  return event === 'delete' && ran !== undefined ? 'Deleted by its worker' : EVENTS[event] ?? capital(event);
}

/** @param {JobEvent} e */
function entry(e) {
  const notes = [
    e.client && (e.node ? `${e.client} on ${e.node}` : e.client),
    e.event === 'reserve' && e.waited !== undefined && `after waiting ${exactly(e.waited)}`,
    e.event !== 'reserve' && e.ran !== undefined && `after running ${exactly(e.ran)}`,
  ];
  return h('li',
    h('time', { datetime: e.time }, moment(e.time)),
    h('span', h('strong', ending(e)), e.to ? [' to ', tubeLink(e.to)] : e.event === 'put' && e.tube && [' in ', tubeLink(e.tube)], ' ',
      h('span.muted', notes.filter(Boolean).join(', '))));
}

/** @param {JobEvent[]} events */
export const timeline = (events) => card('Timeline', null, events.length > 0
  ? h('ol.timeline', events.map(entry))
  : empty('No events are kept', 'Its tube keeps no history, or its events are older than the history.'));
