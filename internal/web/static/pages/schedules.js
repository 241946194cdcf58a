// The recurring puts of the config file.

import { h } from '../dom.js';
import { date, duration } from '../format.js';
import { table } from '../ui/table.js';
import { badge, count, empty, heading, jobLink, none, tubeLink } from '../ui/widgets.js';

export const title = () => 'Schedules';

/** @param {Reader} api */
export const load = (api) => api.get('schedules');

/** @type {Page<Answers['schedules']>['view']} */
export const view = ({ schedules }, params) => [
  heading('Schedules', schedules.length > 0 && 'A run is skipped while the job of the last one is unfinished.'),
  h('section.card', table({
    columns: COLUMNS, rows: schedules, keyOf: (s) => s.name, params,
    empty: empty('No schedules', 'A [[schedule]] in the config file puts a job at set times, as cron would.'),
  })),
];

/**
 * A job that is gone has no page to link to.
 * @param {Schedule} schedule
 */
function lastJob({ last_job: id, last_state: state }) {
  if (!id) return none();
  return state ? [jobLink(id), h('span.muted', ` ${state}`)] : h('span.muted', `#${id} finished or deleted`);
}

const OVERDUE = 'Its job is put as soon as the server takes it. A server that drains, or has no memory or disk left, does not.';

/** @type {import('../ui/table.js').Column<Schedule>[]} */
const COLUMNS = [
  { label: 'Name', class: 'lead', cell: (s) => [h('strong', s.name), s.overdue > 0 && badge('bad', `Overdue by ${duration(s.overdue)}`, OVERDUE)] },
  { label: 'When', class: 'double', cell: (s) => [h('code', s.cron), h('span.muted', ` ${s.timezone}`)] },
  { label: 'Next run, in your time', class: 'double', cell: (s) => (s.next ? date(s.next) : 'Never') },
  { label: 'Tube', cell: (s) => tubeLink(s.tube) },
  { label: 'Last job', cell: lastJob },
  { label: 'Puts', class: 'number', cell: (s) => count(s.puts) },
  { label: 'Skipped', class: 'number', cell: (s) => count(s.skips, 'alarm') },
];
