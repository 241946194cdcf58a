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
  /** @type {(c: JobClass, content: Content, page: string, query: Query) => Content} */
  const link = (c, content, page, query) => (listOf(c) ? h('a', { href: href(page, { class: `\\${c.class}`, ...query }) }, content) : content);
  /** @type {(label: string, key: 'finished' | 'failed' | 'dead_lettered', page: string, query: Query, tone?: string) => Column<JobClass> | false} */
  const past = (label, key, page, query, tone) =>
    kept && { label, class: 'number', cell: (c) => (c[key] ? link(c, count(c[key], tone), page, query) : count(0)) };
  // The page of failures has only what workers have reported.
  const retried = (/** @type {JobClass} */ c) => [
    (c.retried ?? 0) > (c.unreported ?? 0) ? link(c, count(c.retried ?? 0), 'failures', { tube: name }) : count(c.retried ?? 0),
    c.unreported ? [' (', count(c.unreported), ' unreported)'] : null,
  ];
  // Once its jobs have left the tube, they are in the history or in a tube for dead letters.
  const lead = (/** @type {JobClass} */ c) => (STATES.some((state) => c[state])
    ? link(c, h('span.name', legible(c.class)), 'tube', { name })
    : link(c, h('span.name', legible(c.class)), 'search', {}));
  /** @type {(label: string, key: 'wait_mean' | 'run_mean' | 'run_max') => Column<JobClass> | false} */
  const time = (label, key) => kept && { label, class: 'number', cell: (c) => (c[key] ? exactly(c[key]) : none()) };
  /** @type {(Column<JobClass> | false)[]} */
  const columns = [
    { label: 'Class', class: 'lead', cell: lead },
    ...stateColumns(listOf),
    past('Finished', 'finished', 'tube', { name, state: 'finished' }),
    past('Failed', 'failed', 'failures', { tube: name }, 'alarm'),
    kept && { label: 'Retried', class: 'number', cell: retried },
    past('Dead-lettered', 'dead_lettered', 'search', { origin: name }, 'alarm'),
    time('Mean wait', 'wait_mean'),
    time('Mean run', 'run_mean'),
    time('Longest run', 'run_max'),
  ];
  return table({ columns, rows: classes, keyOf: (c) => c.class, params, empty: empty('No jobs', 'The jobs of Laravel and Symfony are counted here by class.') });
}
