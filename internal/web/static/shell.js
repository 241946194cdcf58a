// What surrounds every page: the bar, and the notices about the whole server.

import { stopDrain } from './actions/drain.js';
import { hasStatus } from './api.js';
import { h } from './dom.js';
import { moment, plural, sentence } from './format.js';
import { OutOfStepError, clusterNotices, outOfStep } from './health.js';
import { showKeys } from './keys.js';
import { href } from './route.js';
import { themeButton } from './theme.js';
import { searchBox } from './ui/searchbox.js';
import { action, badge, button, notice } from './ui/widgets.js';

/** @import { Live } from './live.js' */

const SECTIONS = { '': 'Tubes', failures: 'Failures', workers: 'Workers', schedules: 'Schedules', nodes: 'Nodes' };

/** @type {(server: Server | null, live: Live) => { label: string, tone: string, title: string, reason?: string, ofNode?: boolean }} */
function liveness(server, { on, error, late }) {
  const title = 'Try again now';
  const trouble = outOfStep(server);
  if (!on) return { label: 'Stopped', tone: 'plain', title: 'Start refreshing', reason: 'Refreshing is stopped.' };
  if (error && !(error instanceof OutOfStepError)) {
    return { label: hasStatus(error, 0, 401) ? 'Offline' : 'Error', tone: 'bad', title, reason: sentence(error) };
  }
  if (trouble) return { label: trouble.label, tone: 'bad', title, reason: sentence(trouble.reason), ofNode: true };
  if (late || error) return { label: 'Waiting', tone: 'warn', title, reason: 'The server is slow to answer.' };
  return { label: 'Live', tone: 'ready', title: 'Stop refreshing' };
}

/**
 * Says that the figures are old, and why. It lies over the page, so it moves nothing.
 * @type {(page: string, server: Server | null, live: Live) => Content}
 */
export function staleness(page, server, live) {
  const { tone, reason, ofNode } = liveness(server, live);
  if (!reason || (ofNode && page === 'nodes' && !live.late)) return null; // that page needs no majority
  const age = ofNode ? 'These figures may be out of date.' : `These figures are from ${moment(live.time)}.`;
  return h('p', { id: 'stale', class: tone, role: 'alert' }, h('strong', age), ' ', reason);
}

/** @type {(page: string, server: Server | null, live: Live) => Content} */
export function bar(page, server, live) {
  const section = page === 'tube' || page === 'job' ? '' : page;
  const { label, tone, title, ofNode } = liveness(server, live);
  return h('header.bar', h('div',
    h('a.brand', { href: href('') }, h('img', { src: 'static/icon.svg', alt: '', width: 26, height: 26 }), 'beanpole'),
    h('nav', { 'aria-label': 'Sections' }, Object.entries(SECTIONS).filter(([to]) => to !== 'nodes' || server?.node).map(([to, text]) =>
      h('a', { href: href(to), 'aria-current': to === section ? 'page' : null }, text))),
    h('div.badges',
      server?.node && badge('plain', `${server.node.name}: ${server.node.role}`),
      server?.token && badge('plain', server.token, 'The token that you have signed in with'),
      server?.read_only && badge('plain', 'Read-only')),
    button(label, () => (ofNode ? live.refresh() : live.toggle()), { key: 'live', id: 'live', class: tone, title }),
    searchBox()));
}

/**
 * Only one mode shows at a time, since ending a node's own changes nothing while the cluster drains.
 * @param {ClusterNode | null} node
 */
function drainNotice(node) {
  const [subject, effect] = node?.cluster_draining ? ['The whole cluster', 'Every node refuses puts. ']
    : node ? [`Node ${node.name}`, 'This node refuses puts. That does not affect the others. ']
      : ['The server', 'Every put is refused. '];
  const scope = node?.cluster_draining ? { all: true } : { node: node?.name };
  return notice('warn', `${subject} is draining`, effect, action('Take jobs again', () => stopDrain(subject, scope)));
}

/** @type {(server: Server, page: string) => Content} */
export const notices = (server, page) => [
  clusterNotices(server, page),
  server.stopping && notice('warn', 'The server is stopping', 'It hands out no more jobs, and waits for its workers to finish theirs.'),
  server.draining && drainNotice(server.node),
  server.damaged > 0 && notice('bad', 'Damaged jobs', `The server cannot read ${plural(server.damaged, 'job')} from the disk. `,
    'Its log names each one, and the lists of jobs mark them.'),
  server.max_memory > 0 && server.memory > 0.9 * server.max_memory &&
    notice('warn', 'Memory is nearly full', 'At the limit of --max-memory, puts are refused until jobs leave.'),
];

export const footer = () => h('footer', themeButton(), button('Keyboard', showKeys), h('a', { href: 'metrics' }, 'Metrics'));
