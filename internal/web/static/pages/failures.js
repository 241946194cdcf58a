// The attempts that have failed, by class and reason. With a name, it is the page of one such group.

import { h } from '../dom.js';
import { moment } from '../format.js';
import { href, varied } from '../route.js';
import { table } from '../ui/table.js';
import { legible } from '../ui/text.js';
import { count, empty, heading, jobLink, tubeLink } from '../ui/widgets.js';
import { failureView, loadFailure } from './failure.js';

/** @typedef {{ failures: Failure[] | null } | Awaited<ReturnType<typeof loadFailure>>} Data */

const PERIODS = { '1h': 'Hour', '1d': 'Day', '7d': 'Week', '': 'All that is kept' };

export const title = () => 'Failures';

/** @type {Page<Data>['load']} */
export async function load(api, params) {
  if (params.name) return loadFailure(api, params);
  return await api.seldom('failures', { tube: params.tube, class: params.class, since: params.since }) ?? { failures: null };
}

/** @type {(failure: Failure, params: Params) => Content} */
function kind({ class: name, reason }, { tube, since }) {
  if (name === '(other)') return h('span.muted', 'All smaller groups');
  return h('a', { href: href('failures', { name, reason, tube, since }) },
    h('strong', name === '(none)' ? 'Without a class' : legible(name)), h('div', reason ? legible(reason) : 'No reason was given'));
}

/** @type {Page<Data>['view']} */
export function view(data, params) {
  if (!('failures' in data)) return failureView(data, params);
  const { tube, class: name, since = '' } = params;
  /** @type {import('../ui/table.js').Column<Failure>[]} */
  const columns = [
    { label: 'Class and reason', class: 'excerpt prose', cell: (f) => kind(f, params) },
    { label: 'Failed', class: 'number', cell: (f) => count(f.failed, 'alarm') },
    { label: 'Retried', class: 'number', cell: (f) => count(f.retried) },
    { label: 'First', cell: (f) => moment(f.first) },
    { label: 'Last', cell: (f) => moment(f.last) },
    { label: 'Last job', class: 'double place', cell: (f) => [jobLink(f.job), ' in ', tubeLink(f.tube)] },
  ];
  return [
    heading(title(), [name && ['of the class ', legible(name.replace(/^\\/, '')), ' '], tube ? ['in ', tubeLink(tube)] : 'in all tubes'],
      (name || tube) && h('a.button', { href: href('failures', { since }) }, 'Show all failures')),
    h('section.card', { 'aria-label': 'Failures' },
      h('header', h('nav.tabs', { 'aria-label': 'Period' }, Object.entries(PERIODS).map(([value, label]) =>
        h('a.plain', { href: varied({ since: value }), 'aria-current': value === since ? 'true' : null }, label)))),
      table({
        columns, rows: data.failures ?? [], keyOf: (f) => `${f.class}\n${f.reason}`, params,
        empty: !data.failures ? empty('Not available yet', 'A cluster keeps reports once all its nodes are upgraded.') : empty('No failure has been reported',
          'Laravel’s workers report theirs with beanpole’s package, and Symfony’s by their copies. Only tubes with a history keep the reports.'),
      })),
  ];
}
