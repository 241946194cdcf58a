// The columns that tables of tubes share.

import { h } from '../dom.js';
import { capital, duration, moment, number } from '../format.js';
import { href } from '../route.js';
import { badges } from '../ui/status.js';
import { STATES, badge, count, jobCount, none, tubeLink } from '../ui/widgets.js';
import { failures, finished } from './totals.js';

/** @import { Column } from '../ui/table.js' */

/**
 * Returns a column for each state, whose counts lead to their jobs.
 * @template {ByState} Row
 * @param {(row: Row) => Query} listOf
 * @returns {(Column<Row> & { order: string })[]}
 */
export const stateColumns = (listOf) => STATES.map((state) => ({
  order: state, label: capital(state), class: 'number', cell: (row) => jobCount(row[state], { ...listOf(row), state }),
}));

/** @param {string} name */
export const workersOf = (name) => href('workers', { filter: `tube:${name}`, sort: 'state', order: 'asc' });

/** @param {Tube} t */
const lead = (t) => [
  tubeLink(t.name),
  t.pool && badge('plain', `Pool, ${number(t.pool.ready)} ready`, `Its workers get the jobs of ${t.pool.tubes.join(', ')}.`),
  badges(t),
  t.lost && badge('bad', `${number(t.lost)} silent`, 'A worker has sent nothing since it lost a job of this tube.'),
];

/**
 * The counters begin anew after a restart or an idle hour, and the history may reach further back.
 * @param {Tube} t
 */
const finishedCount = (t) => (t.history && t.history.finished > finished(t)
  ? h('a.past', {
    href: href('tube', { name: t.name, state: 'finished' }), title: `From the history, whose last event here was at ${moment(t.history.last)}`,
  }, number(t.history.finished))
  : count(finished(t)));

/** @type {(Column<Tube> & { order: string })[]} each with the order of the API that sorts by it */
export const TUBE_COLUMNS = [
  { order: 'name', label: 'Tube', class: 'lead', cell: lead },
  ...stateColumns((/** @type {Tube} */ t) => ({ name: t.name })),
  { order: 'oldest', label: 'Longest wait', class: 'number', cell: (t) => (t.ready ? duration(t.oldest) : none()) },
  { order: 'workers', label: 'Workers', class: 'number', cell: (t) => (t.workers ? h('a', { href: workersOf(t.name) }, number(t.workers)) : count(0)) },
  { order: 'puts', label: 'Puts', class: 'number', cell: (t) => count(t.puts) },
  { order: 'finished', label: 'Finished', class: 'number', cell: finishedCount },
  {
    order: 'failures', label: 'Failures', class: 'number',
    cell: (t) => (failures(t) ? h('a', { href: href('failures', { tube: t.name }) }, count(failures(t), 'alarm')) : count(0)),
  },
];
