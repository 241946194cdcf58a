// What surrounds every page: the bar, and the notices about the whole server.

import { stopDrain } from './actions.js';
import { h } from './dom.js';
import { capital, clock } from './format.js';
import { showKeys } from './keys.js';
import { href, redraw } from './route.js';
import { action, badge, button, notice } from './widgets.js';

const SECTIONS = { '': 'Tubes', workers: 'Workers', schedules: 'Schedules' };
const THEMES = ['auto', 'light', 'dark'];

const root = document.documentElement;
root.dataset.theme = localStorage.getItem('beanpole-theme') ?? THEMES[0];

function nextTheme() {
  root.dataset.theme = THEMES[(THEMES.indexOf(root.dataset.theme) + 1) % THEMES.length];
  localStorage.setItem('beanpole-theme', root.dataset.theme);
  redraw();
}

function findJob(event) {
  event.preventDefault();
  location.assign(href('job', { id: event.target.elements.find.value.replace(/\D/g, '') }));
  event.target.reset();
}

export function bar({ page, server, error, live }, toggleLive) {
  const section = Object.hasOwn(SECTIONS, page) ? page : '';
  const [status, tone] = !live ? ['Stopped', ''] : error && !error.status ? ['Offline', 'buried'] : ['Live', 'ready'];
  return h('header.bar', h('div',
    h('a.brand', { href: href('') }, h('img', { src: 'static/icon.svg', alt: '', width: 26, height: 26 }), 'beanpole'),
    h('nav', { 'aria-label': 'Sections' }, Object.entries(SECTIONS).map(([to, label]) =>
      h('a', { href: href(to), 'aria-current': to === section && 'page' }, label))),
    h('div.end',
      server?.node && badge('plain', `${server.node.name}: ${server.node.role}`),
      server?.read_only && badge('plain', 'Read-only'),
      button(status, toggleLive, { key: 'live', id: 'live', class: tone, title: live ? 'Stop refreshing' : 'Start refreshing' })),
    h('form', { onsubmit: findJob }, h('input', {
      id: 'find', placeholder: 'Find job #', 'aria-label': 'Find a job by its id',
      inputmode: 'numeric', pattern: '\\s*#?\\d+\\s*', required: true, autocomplete: 'off',
    }))));
}

// Only one mode shows at a time, since ending a node's own changes nothing while the cluster drains.
function drainNotice(node) {
  const [subject, effect, all] = node?.cluster_draining ? ['The whole cluster', 'Every node refuses puts. ', true]
    : node ? [`Node ${node.name}`, 'This node refuses puts. That does not affect the others. ', false]
      : ['The server', 'Every put is refused. ', false];
  return notice('warn', `${subject} is draining`, effect, action('Take jobs again', () => stopDrain(subject, all)));
}

export const notices = ({ server, error, shown }) => [
  error && shown && notice('bad', capital(error.message), `This is how things stood at ${clock(shown.time)}.`),
  server?.node?.ready === false && notice('bad', 'This node takes no clients', 'It is catching up, lagging, leaving, or cut off from its cluster.'),
  server?.node?.rules_differ && notice('warn', 'This node’s config file differs', 'The leader’s policies and schedules are in force.'),
  server?.stopping && notice('warn', 'The server is stopping', 'It hands out no more jobs, and waits for its workers to finish theirs.'),
  server?.draining && drainNotice(server.node),
  server?.max_memory > 0 && server.memory > 0.9 * server.max_memory &&
    notice('warn', 'Memory is nearly full', 'At the limit of --max-memory, puts are refused until jobs leave.'),
];

export const footer = () => h('footer',
  button(`Theme: ${root.dataset.theme}`, nextTheme, { key: 'theme' }),
  button('Keyboard', showKeys),
  h('a', { href: 'metrics' }, 'Metrics'));
