// Every change that the dashboard can make. What destroys, or touches many jobs, asks first.

import { call, post } from './api.js';
import { ask, choice, field, perform } from './dialog.js';
import { h } from './dom.js';
import { capital, duration, plural } from './format.js';
import { action, jobLink, tubeLink } from './widgets.js';

const tubeField = (label, name, value = '') => field(label, name, { value, required: true, maxlength: 200, autofocus: !value });
const numberField = (label, name, value, min) => field(label, name, { type: 'number', required: true, value, min, max: 2 ** 32 - 1 });
const jobs = ({ count }) => plural(count, 'job');

export const addJob = (name) => ask({
  title: 'Add a job',
  fields: [
    tubeField('Tube', 'tube', name),
    field('Body', 'body', { rows: 7, autofocus: Boolean(name) }, 'textarea'),
    h('div.fields', numberField('Priority', 'priority', 1024, 0), numberField('Delay (s)', 'delay', 0, 0), numberField('TTR (s)', 'ttr', 60, 1)),
  ],
  verb: 'Add job',
  async run({ tube, body, priority, delay, ttr }) {
    const { id } = await post('jobs', { tube, priority, delay, ttr }, body);
    return ['Job ', jobLink(id), ' is in ', tubeLink(tube), '.'];
  },
});

const kickJob = ({ id }) => perform(async () => {
  await post(`jobs/${id}/kick`);
  return ['Kicked job ', jobLink(id), '.'];
});

const returnJob = ({ id, origin }) => perform(async () => {
  await post(`jobs/${id}/return`);
  return ['Sent job ', jobLink(id), ' back to ', tubeLink(origin), '.'];
});

const moveJob = ({ id }) => ask({
  title: `Move job #${id}`,
  text: 'It keeps its id.',
  fields: tubeField('To the tube', 'to'),
  verb: 'Move',
  async run({ to }) {
    await post(`jobs/${id}/move`, { to });
    return ['Moved job ', jobLink(id), ' to ', tubeLink(to), '.'];
  },
});

const deleteJob = ({ id, tube }) => ask({
  title: `Delete job #${id}?`,
  text: `It will be removed from ${tube} for good.`,
  verb: 'Delete',
  destroys: true,
  async run() {
    await call('DELETE', `jobs/${id}`);
    return `Deleted job #${id}.`;
  },
});

export const jobActions = (job) => job.state !== 'reserved' && [
  job.origin && action('Send back', () => returnJob(job)),
  job.state !== 'ready' && action('Kick', () => kickJob(job)),
  action('Move', () => moveJob(job)),
  action('Delete', () => deleteJob(job), 'bad'),
];

export const pause = ({ name }) => ask({
  title: `Pause ${name}`,
  text: 'Workers get no new jobs from it. Producers can still put.',
  fields: choice('For', 'seconds', [[300, '5 minutes'], [900, '15 minutes'], [3600, '1 hour'], [86400, '1 day'], [31536000, '1 year']]),
  verb: 'Pause',
  async run({ seconds }) {
    await post('tube/pause', { tube: name, seconds });
    return `Paused ${name} for ${duration(seconds)}.`;
  },
});

export const resume = ({ name }) => perform(async () => {
  await post('tube/pause', { tube: name, seconds: 0 });
  return `Resumed ${name}.`;
});

export const kickAll = (tube, state) => ask({
  title: `Kick ${plural(tube[state], `${state} job`)}?`,
  text: `Every ${state} job in ${tube.name} becomes ready.`,
  verb: 'Kick all',
  run: async () => `Kicked ${jobs(await post('tube/kick', { tube: tube.name, state }))}.`,
});

export const moveAll = (tube, state) => ask({
  title: `Move ${plural(tube[state], `${state} job`)}`,
  text: `Every ${state} job in ${tube.name} moves, and keeps its id.`,
  fields: tubeField('To the tube', 'to'),
  verb: 'Move all',
  run: async ({ to }) => [`Moved ${jobs(await post('tube/move', { tube: tube.name, state, to }))} to `, tubeLink(to, state), '.'],
});

export const returnAll = ({ name }) => ask({
  title: 'Send the dead letters back?',
  text: `Each dead letter in ${name} becomes ready in the tube that it came from, with fresh attempts.`,
  verb: 'Send all back',
  run: async () => `Sent ${jobs(await post('tube/return', { tube: name }))} back.`,
});

// flush takes no state to mean all but reserved.
export const flush = (tube, state) => ask({
  title: `Delete ${state ? plural(tube[state], `${state} job`) : plural(tube.ready + tube.delayed + tube.buried, 'job')}?`,
  text: `Every ${state ?? 'ready, delayed and buried'} job in ${tube.name} will be removed for good, with any that arrive before you confirm.`,
  verb: 'Delete all',
  destroys: true,
  run: async () => `Deleted ${jobs(await post('tube/flush', { tube: tube.name, state }))}.`,
});

const startDrain = (subject, refused, all) => ask({
  title: `Drain ${subject}?`,
  text: `${refused} will be refused, while workers finish the jobs that are there.`,
  verb: 'Drain',
  destroys: true,
  async run() {
    await post('drain', { on: true, all });
    return `${capital(subject)} is draining.`;
  },
});

export const drainActions = ({ draining, node }) => node ? [
  !node.draining && !node.cluster_draining && action('Drain this node', () => startDrain(`node ${node.name}`, 'Puts on this node alone', false)),
  !node.cluster_draining && action('Drain all nodes', () => startDrain('the whole cluster', 'Puts on every node', true)),
] : !draining && action('Drain', () => startDrain('the server', 'Every put', false));

export const stopDrain = (subject, all) => perform(async () => {
  await post('drain', { on: false, all });
  return `${subject} is no longer draining.`;
});
