// The recurring puts of the config file.

import { get } from './api.js';
import { h } from './dom.js';
import { date } from './format.js';
import { count, empty, heading, jobLink, none, table, tubeLink } from './widgets.js';

export const title = () => 'Schedules';

export const load = () => get('schedules');

export const view = ({ schedules }) => [
  heading('Schedules', schedules.length > 0 && 'A run is skipped while the job of the last one is unfinished.'),
  h('section.card', { key: 'schedules' }, schedules.length > 0
    ? table(COLUMNS, schedules, (s) => s.name)
    : empty('No schedules', 'A [[schedule]] in the config file puts a job at set times, as cron would.')),
];

const COLUMNS = [
  { label: 'Name', class: 'lead', cell: (s) => h('strong', s.name) },
  { label: 'When', class: 'double', cell: (s) => [h('code', s.cron), h('span.muted', ` ${s.timezone}`)] },
  { label: 'Next run, in your time', class: 'double', cell: (s) => (s.next ? date(s.next) : 'Never') },
  { label: 'Tube', cell: (s) => tubeLink(s.tube) },
  { label: 'Last job', cell: (s) => (s.last_job ? jobLink(s.last_job) : none) },
  { label: 'Puts', class: 'number', cell: (s) => count(s.puts) },
  { label: 'Skipped', class: 'number', cell: (s) => count(s.skips, 'alarm') },
];
