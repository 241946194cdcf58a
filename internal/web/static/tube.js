// One tube: its jobs by state, its history and its policy.

import { addJob, flush, jobActions, kickAll, moveAll, pause, resume, returnAll } from './actions.js';
import { find, getHistory } from './api.js';
import { charts } from './chart.js';
import { h } from './dom.js';
import { bytes, capital, duration, number, plural } from './format.js';
import { href, varied } from './route.js';
import { hindrance } from './status.js';
import { totals } from './tubes.js';
import { STATES, action, card, count, empty, facts, heading, jobLink, pager, table, tubeLink } from './widgets.js';

const PAGE = 20;

const NOTHING = {
  ready: 'Nothing is waiting for a worker.',
  reserved: 'No worker holds a job from this tube.',
  delayed: 'Jobs that are put or released with a delay wait here.',
  buried: 'Jobs that have failed wait here until they are kicked.',
};

export const title = ({ name }) => name;

export async function load({ name, state = 'ready', cursor }) {
  const [tube, points] = await Promise.all([find('tube', { tube: name }), getHistory(name)]);
  // Not at once: the connection that lists the jobs would count as a watcher of default.
  const page = tube && (await find('jobs', { tube: name, state, cursor, limit: PAGE }));
  return { tube, page, points };
}

export function view({ tube, page, points }, { name, state = 'ready', cursor }) {
  const add = action('Add job', () => addJob(name), 'primary');
  if (!tube || !page) {
    return [
      heading(name),
      h('section.card', empty('This tube is empty and unused', 'A tube exists only while it has jobs or clients.', add)),
      points.length > 1 && charts(points),
    ];
  }
  const held = hindrance(tube);
  const [label, sentence] = held ?? ['Open', 'Workers get its jobs as they ask for them.'];
  const clients = `${number(tube.watching)} watching, ${number(tube.waiting)} of them idle · ${number(tube.using)} using`;
  return [
    heading(name, clients,
      tube.held_back === 'paused' ? action('Resume', () => resume(tube)) : action('Pause', () => pause(tube)),
      tube.ready + tube.delayed + tube.buried > 0 && action('Flush', () => flush(tube), 'bad'),
      add),
    // It is always there, or a limit that comes and goes would make the page jump.
    h('p.notice', { class: held ? 'warn' : 'plain' }, h('strong', label), sentence),
    charts(points),
    h('section.card', { key: 'jobs', 'aria-label': 'Jobs' },
      h('header', tabs(tube, state), page.jobs.length > 0 && h('div.actions', bulkActions(tube, state, page.jobs))),
      page.jobs.length > 0
        ? table(columns(state), page.jobs, (job) => job.id)
        : empty(cursor ? `No more ${state} jobs` : `No ${state} jobs`, cursor ? 'Those on this page have moved on.' : NOTHING[state]),
      pager(`${plural(tube[state], 'job')}, in the order of service`, {
        First: cursor && varied({ cursor: null }),
        Next: page.next && varied({ cursor: page.next }),
      })),
    h('div.columns.later', { key: 'facts' }, policyCard(tube.policy), card('Since it appeared', null, facts(
      ...totals(tube), tube.policy?.max_jobs && ['Refused: max jobs', count(tube.overflows, 'alarm')],
    ))),
  ];
}

const tabs = (tube, current) => h('nav.tabs', { 'aria-label': 'States' }, STATES.map((state) =>
  h('a', { class: state, href: href('tube', { name: tube.name, state }), 'aria-current': state === current && 'page' },
    capital(state), ' ', h('strong', number(tube[state])))));

const bulkActions = (tube, state, jobs) => state !== 'reserved' && [
  jobs.some((job) => job.origin) && action('Send all back', () => returnAll(tube)),
  state !== 'ready' && action('Kick all', () => kickAll(tube, state)),
  action('Move all', () => moveAll(tube, state)),
  action('Delete all', () => flush(tube, state), 'bad'),
];

function columns(state) {
  const left = { delayed: 'Due in', reserved: 'Time left' }[state];
  return [
    { label: 'Job', class: 'lead', cell: (job) => [jobLink(job.id), job.origin && h('span.muted', ' from ', tubeLink(job.origin))] },
    { label: 'Body', class: 'excerpt', cell: excerpt },
    { label: 'Priority', class: 'number', cell: (job) => job.priority },
    { label: 'Age', class: 'number', cell: (job) => duration(job.age) },
    left && { label: left, class: 'number', cell: (job) => duration(job.time_left) },
    { label: 'Attempts', class: 'number', cell: (job) => count(job.attempts) },
    { label: 'Size', class: 'number', cell: (job) => bytes(job.size) },
    state !== 'reserved' && { heading: h('span.unseen', 'Actions'), class: 'tools', cell: (job) => h('div.actions', jobActions(job)) },
  ].filter(Boolean);
}

function excerpt(job) {
  const text = job.class ?? (job.excerpt ? h('code', job.excerpt) : h('span.muted', job.size ? 'Open to see it' : 'Empty'));
  return h('a', { href: href('job', { id: job.id }), tabindex: -1 }, text);
}

const policyCard = (policy) => card('Policy', null, policy
  ? facts(...Object.entries(policy).map(([key, value]) => [key, key === 'dead_letter' ? tubeLink(value) : h('code', value)]))
  : empty('No policy', 'A [[tube]] in the config file can add retries, dead letters, unique jobs and limits.'));
