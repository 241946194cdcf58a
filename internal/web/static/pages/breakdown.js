// A tube's jobs, counted by class.

import { h } from '../dom.js';
import { capital, exactly } from '../format.js';
import { href } from '../route.js';
import { table } from '../ui/table.js';
import { legible } from '../ui/text.js';
import { STATES, count, empty, jobCount, none } from '../ui/widgets.js';

/** @import { Column } from '../ui/table.js' */

/**
 * Returns a column for each state. Its counts lead to their jobs, if a filter can find those.
 * @template {ByState} Row
 * @param {(row: Row) => Query | null} listOf
 * @returns {Column<Row>[]}
 */
const stateColumns = (listOf) => STATES.map((state) => ({
  label: capital(state), class: 'number', cell: (row) => (listOf(row) ? jobCount(row[state], { ...listOf(row), state }) : count(row[state])),
}));

/** @type {(name: string, classes: JobClass[], params: Params) => Content} */
export function classList(name, classes, params) {
  // The rows (none) and (other) are no classes. The backslash makes a name whole.
  const listOf = (/** @type {JobClass} */ c) => (c.class.startsWith('(') ? null : { name, class: `\\${c.class}` });
  const kept = classes.some((c) => c.finished !== undefined);
  /** @type {(label: string, key: 'wait_mean' | 'run_mean' | 'run_max') => Column<JobClass> | false} */
  const time = (label, key) => kept && { label, class: 'number', cell: (c) => (c[key] ? exactly(c[key]) : none()) };
  /** @type {(Column<JobClass> | false)[]} */
  const columns = [
    { label: 'Class', class: 'lead', cell: (c) => (listOf(c) ? h('a.name', { href: href('tube', { ...listOf(c) }) }, legible(c.class)) : c.class) },
    ...stateColumns(listOf),
    kept && { label: 'Finished', class: 'number', cell: (c) => count(c.finished ?? 0) },
    kept && { label: 'Retried', class: 'number', cell: (c) => count(c.retried ?? 0) },
    kept && { label: 'Dead-lettered', class: 'number', cell: (c) => count(c.dead_lettered ?? 0, 'alarm') },
    time('Mean wait', 'wait_mean'),
    time('Mean run', 'run_mean'),
    time('Longest run', 'run_max'),
  ];
  return table({ columns, rows: classes, keyOf: (c) => c.class, params, empty: empty('No jobs', 'The jobs of Laravel and Symfony are counted here by class.') });
}
