// One tube: its jobs, groups and classes, its charts and its policy.

import { addJob } from '../actions/add.js';
import { deleteAll } from '../actions/bulk.js';
import { pause, pauseGroup, resume } from '../actions/pause.js';
import { h } from '../dom.js';
import { bytes, capital, moment, number, plural } from '../format.js';
import { endedPauses, followPauses } from '../pauses.js';
import { amend, href, route } from '../route.js';
import { charts, periodOf } from '../ui/chart.js';
import { hindrance } from '../ui/status.js';
import { STATES, action, card, count, empty, facts, heading, tubeLink } from '../ui/widgets.js';
import { classList } from './breakdown.js';
import { groupList } from './groups.js';
import { filterOf } from './jobfilter.js';
import { jobList, loadJobs } from './joblist.js';
import { poolCard } from './pool.js';
import { totals } from './totals.js';
import { workersOf } from './tubecolumns.js';
import { silentWorkers } from './workers.js';

/** @typedef {Awaited<ReturnType<typeof load>>} Data */

const GROUPS_SHOWN = 100;
const DESTINATIONS = { dead_letter: 'dead letter', expire_to: 'expired job' };

/** @param {Params} params */
export const title = ({ name }) => name ?? '';

/**
 * A tube is removed whenever it is empty and unused, but its policy and its history remain.
 * @param {Reader} api
 * @param {Params} params
 */
export async function load(api, params) {
  const { name = '' } = params;
  const [tube, chart] = await Promise.all([api.find('tube', { tube: name }), api.chart(periodOf(params), name)]);
  const rules = tube ?? await api.get('tube/policy', { tube: name });
  const finished = rules.keep_finished ? (await api.seldom('tube/count', { tube: name, state: 'finished' }))?.count ?? 0 : null;
  const tab = params.state ?? await firstTab(api, tube, filterOf(params), finished);
  const [jobs, groups, classes, sent] = await Promise.all([
    tab === 'groups' || tab === 'classes' ? null : loadJobs(api, name, tab, params),
    tab === 'groups' ? api.find('groups', { tube: name, limit: GROUPS_SHOWN }) : null,
    tab === 'classes' ? api.find('tube/classes', { tube: name }) : null,
    sentAway(api, name, rules),
  ]);
  await followPauses(api, [
    ...(tube?.pause ? [{ tube: name }] : []),
    ...(groups?.groups ?? []).filter((g) => g.pause).map((g) => ({ tube: name, group: g.name })),
  ]);
  // The tab must not change by itself later.
  if (route().params.name === name && !route().params.state && !params.state) amend({ state: tab });
  return { name, tube, rules, chart, finished, tab, jobs, groups: groups?.groups ?? [], classes: classes?.classes ?? [], sent };
}

/** @type {(api: Reader, tube: Tube | null, filter: Params, finished: number | null) => Promise<string>} */
async function firstTab(api, tube, filter, finished) {
  for (const state of /** @type {const} */ (['ready', 'buried', 'delayed', 'reserved'])) {
    if (!tube?.[state]) continue;
    if (Object.keys(filter).length === 0) return state;
    // A faulty filter is left for the list to explain.
    if ((await api.get('jobs', { tube: tube.name, state, limit: 1, ...filter }).catch(() => null))?.jobs.length) return state;
  }
  return finished ? 'finished' : 'ready';
}

/**
 * Counts the tube's jobs in the tubes that its policy sends them to.
 * @param {Reader} api
 * @param {string} name
 * @param {TubeRules} rules
 */
function sentAway(api, name, { policy = {} }) {
  const tubes = new Set(Object.keys(DESTINATIONS).map((key) => policy[key]).filter((to) => to && to !== name));
  return Promise.all([...tubes].map(async (to) => ({
    to,
    noun: Object.entries(DESTINATIONS).filter(([key]) => policy[key] === to).map(([, noun]) => noun).join(' or '),
    jobs: (await api.seldom('tube/count', { tube: to, origin: name }))?.count ?? 0,
  })));
}

/** @type {Page<Data>['view']} */
export function view(data, params) {
  const { name, tube, rules, chart } = data;
  return [
    heading(name, tube && summary(tube),
      tube?.held_back === 'paused' ? action('Resume', () => resume(name)) : action('Pause', () => pause(name)),
      rules.policy?.group_by && action('Pause a group', () => pauseGroup(name)),
      tube && action('Flush', () => deleteAll({ tube: name }), 'bad'),
      action('Add job', () => addJob(name), 'primary')),
    endedPauses(),
    condition(data),
    silentWorkers(tube?.lost),
    tube?.pool && poolCard(tube.pool, params),
    charts(chart),
    h('section.card', { 'aria-label': 'Jobs' }, h('header', tabs(data, params)), list(data, params)),
    h('div.columns.later', policyCard(name, rules), tube && hasCounted(tube) && card('Since it appeared', null, facts(
      ...totals(tube), tube.overflows > 0 && ['Refused when full', count(tube.overflows, 'alarm')],
    )), tube?.history && card('In the history', h('div.actions', h('a.button', { href: href('failures', { tube: name }) }, 'Show failures')), facts(
      ['Finished', count(tube.history.finished)],
      ['Given up, buried or expired', count(tube.history.failures, 'alarm')],
      ['Last event', moment(tube.history.last)],
    ))),
  ];
}

/**
 * Counters that have only just begun anew would contradict the history.
 * @param {Tube} tube
 */
const hasCounted = (tube) => !tube.history || tube.puts + tube.deletes + tube.timeouts + tube.buries + tube.dead_letters + tube.expired > 0;

/** @param {Tube} tube */
const summary = (tube) => [
  tube.workers ? h('a', { href: workersOf(tube.name) }, plural(tube.workers, 'worker')) : '0 workers',
  ` · ${number(tube.using)} using · ${bytes(tube.bytes)} of bodies`,
  tube.pools?.map((pool) => [' · in the pool ', tubeLink(pool)]),
];

/** @param {Tube} tube */
function servable(tube) {
  const { ready } = tube.pool ?? tube;
  return tube.servable < ready && ` Of ${plural(ready, 'ready job')}, ${number(tube.servable)} can be served now.`;
}

/**
 * It is always there, or a limit that comes and goes would make the page jump.
 * @param {Data} data
 */
function condition({ name, tube, sent }) {
  const held = tube && hindrance({ ...tube, ready: (tube.pool ?? tube).ready, reserved: (tube.pool ?? tube).reserved });
  const inUse = tube && (tube.using + tube.workers > 0 || STATES.some((state) => (tube.pool ?? tube)[state] > 0));
  const [label, sentence] = held ?? (inUse
    ? ['Open', 'Workers get its jobs as they ask for them.']
    : ['Empty and unused', `It has no jobs or clients.${tube?.history ? ` It was last worked on at ${moment(tube.history.last)}.` : ''}`]);
  return h('p.notice', { class: held ? 'warn' : 'plain' }, h('strong', label), sentence, tube && servable(tube), sent.map(({ to, noun, jobs }) =>
    jobs > 0 && [' ', h('a', { href: href('tube', { name: to, origin: name }) }, `It has ${plural(jobs, noun)} in ${to}.`)]));
}

/** @type {(data: Data, params: Params) => Content} */
function tabs({ name, tube, rules, finished, tab }, params) {
  /** @type {(state: string, n?: number) => Content} */
  const link = (state, n) => h('a', {
    class: state, href: href('tube', { name, state, size: params.size, period: params.period, ...filterOf(params) }),
    'aria-current': state === tab ? 'page' : null,
  }, capital(state), n !== undefined && [' ', h('strong', number(n))]);

  return h('nav.tabs', { 'aria-label': 'Lists' },
    STATES.map((state) => link(state, tube?.[state] ?? 0)),
    link('finished', finished ?? undefined),
    rules.policy?.group_by && link('groups', tube?.groups ?? 0),
    link('classes'));
}

/** @type {(data: Data, params: Params) => Content} */
function list({ name, tube, finished, tab, jobs, groups, classes }, params) {
  if (tab === 'finished' && finished === null) {
    return empty('Finished jobs are not kept', 'A server with a log keeps them, unless keep_finished or --history-size is 0. Without a log, a tube needs keep_finished in its policy.');
  }
  // The address may have gained its tab since it was read.
  const chosen = { name, state: tab, ...params };
  if (!jobs) return tab === 'groups' ? groupList(name, groups, tube?.groups ?? 0, chosen) : classList(name, classes, chosen);
  const state = STATES.find((one) => one === tab);
  return jobList({ ...jobs, tube: name, state: tab, total: jobs.matched ?? (state ? tube?.[state] : finished) ?? 0, params: chosen });
}

/** @type {(name: string, rules: TubeRules) => Content} */
const policyCard = (name, { policy }) => card('Policy', null, policy
  ? facts(...Object.entries(policy).map(([key, value]) => [key, key in DESTINATIONS ? tubeLink(value, { origin: name }) : h('code', value)]))
  : empty('No policy', 'A [[tube]] in the config file can add retries, dead letters, unique jobs and limits.'));
