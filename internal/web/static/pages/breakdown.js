// A tube's jobs, counted by group and by class.

import { h } from '../dom.js';
import { capital, duration, exactly, number } from '../format.js';
import { href } from '../route.js';
import { table } from '../ui/table.js';
import { legible } from '../ui/text.js';
import { STATES, badge, count, empty, jobCount, none } from '../ui/widgets.js';

/** @import { Column } from '../ui/table.js' */

/** @type {Record<string, string>} */
const HELD_BACK = {
  paused: 'Paused', concurrency: 'Tube at concurrency', rate: 'Tube rate-limited', 'group-concurrency': 'At concurrency',
  'group-rate': 'Rate-limited', order: 'In order', regrouping: 'Regrouping', expiring: 'Expiring',
};

/**
 * Returns a column for each state. Its counts lead to their jobs, if a filter can find those.
 * @template {ByState} Row
 * @param {(row: Row) => Query | null} listOf
 * @returns {Column<Row>[]}
 */
const stateColumns = (listOf) => STATES.map((state) => ({
  label: capital(state), class: 'number', cell: (row) => (listOf(row) ? jobCount(row[state], { ...listOf(row), state }) : count(row[state])),
}));

/** @type {(name: string, groups: Group[], total: number, params: Params) => Content} */
export function groupList(name, groups, total, params) {
  const listOf = (/** @type {Group} */ group) => ({ name, group: group.name });
  /** @type {Column<Group>[]} */
  const columns = [
    { label: 'Group', class: 'lead', cell: (g) => [
      h('a.name', { href: href('tube', listOf(g)) }, g.name === '-' ? 'Without a key' : legible(g.name)),
      g.held_back !== 'none' && badge('warn', HELD_BACK[g.held_back] ?? g.held_back),
    ] },
    ...stateColumns(listOf),
    { label: 'Longest wait', class: 'number', cell: (g) => (g.ready ? duration(g.oldest) : none()) },
  ];
  return table({
    columns, rows: groups, keyOf: (g) => g.name, params,
    empty: empty('No groups', 'A group exists while it has jobs.'),
    footer: () => total > groups.length && h('p.pager', h('span',
      `These are the ${number(groups.length)} of ${number(total)} with the most waiting jobs. A list of jobs can be filtered by any group.`)),
  });
}

/** @type {(name: string, classes: JobClass[], params: Params) => Content} */
export function classList(name, classes, params) {
  // The rows (none) and (other) are no classes. The backslash makes a name whole.
  const listOf = (/** @type {JobClass} */ c) => (c.class.startsWith('(') ? null : { name, class: `\\${c.class}` });
  const kept = classes.some((c) => c.finished !== undefined);
  /** @type {(c: JobClass, content: Content, page: string, query: Query) => Content} */
  const link = (c, content, page, query) => (listOf(c) ? h('a', { href: href(page, { class: `\\${c.class}`, ...query }) }, content) : content);
  /** @type {(label: string, key: 'finished' | 'failed' | 'retried' | 'dead_lettered', page: string, query: Query, tone?: string) => Column<JobClass> | false} */
  const past = (label, key, page, query, tone) =>
    kept && { label, class: 'number', cell: (c) => (c[key] ? link(c, count(c[key], tone), page, query) : count(0)) };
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
    past('Retried', 'retried', 'failures', { tube: name }),
    past('Dead-lettered', 'dead_lettered', 'search', { origin: name }, 'alarm'),
    time('Mean wait', 'wait_mean'),
    time('Mean run', 'run_mean'),
    time('Longest run', 'run_max'),
  ];
  return table({ columns, rows: classes, keyOf: (c) => c.class, params, empty: empty('No jobs', 'The jobs of Laravel and Symfony are counted here by class.') });
}
