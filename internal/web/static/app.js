// Loads the page that the address names, draws it, and keeps it fresh.
//
// A page is a module with title(params), load(params, lastData), which asks the
// API, and view(data, params, server), which describes what to show.

import { get } from './api.js';
import { h, render } from './dom.js';
import { capital } from './format.js';
import * as job from './job.js';
import { onKey } from './keys.js';
import { href, route } from './route.js';
import * as schedules from './schedules.js';
import { bar, footer, notices } from './shell.js';
import * as tube from './tube.js';
import * as tubes from './tubes.js';
import { button, empty } from './widgets.js';
import * as workers from './workers.js';

const PAGES = new Map(Object.entries({ '': tubes, tube, job, workers, schedules }));
const INTERVAL = 2000;

const state = {
  page: '',
  subject: null, // the page, and its tube or job
  server: null,
  shown: null, // the last load of this subject that worked: { data, params, time }
  error: null, // of the last load
  live: true,
};
let latest = 0; // numbers the loads, so that a slow one cannot undo a later one
let timer;

async function refresh() {
  const turn = ++latest;
  const began = performance.now();
  const { page, params } = route();
  clearTimeout(timer);

  // The overview needs no cluster, so it can tell why the page could not be had.
  const [server, data] = await Promise.allSettled([
    get('overview').then((answer) => (state.server = answer)),
    PAGES.get(page)?.load(params, state.shown?.data) ?? Promise.reject(Object.assign(new Error('there is no such page'), { status: 404 })),
  ]);
  if (turn !== latest) return;
  state.error = server.reason ?? data.reason;
  if (!state.error) state.shown = { data: data.value, params, time: Date.now() / 1000 };

  // A slow server is asked less often, and nobody asks for a hidden tab.
  const wait = Math.min(Math.max(INTERVAL, 5 * (performance.now() - began)), 5 * INTERVAL);
  if (state.live) timer = setTimeout(() => document.hidden || refresh(), wait);
  draw();
}

function navigate() {
  const { page, params } = route();
  const subject = href(page, { name: params.name, id: params.id });
  if (subject !== state.subject) {
    const first = state.subject === null;
    Object.assign(state, { page, subject, shown: null, error: null });
    document.title = `${PAGES.get(page)?.title(params) ?? 'Not found'} · beanpole`;
    draw();
    if (!first) document.querySelector('main').focus({ preventScroll: true });
  }
  refresh();
}

function toggleLive() {
  state.live = !state.live;
  refresh();
}

function content({ page, server, shown, error }) {
  // The filter is the address's: what was loaded may be some keystrokes behind.
  if (shown) return PAGES.get(page).view(shown.data, { ...shown.params, filter: route().params.filter }, server);
  if (!error) return h('p.loading', 'Loading…');
  return h('section.card', { role: 'alert' }, empty('This page cannot be shown', `${capital(error.message)}.`,
    button('Try again', refresh), h('a.button', { href: href('') }, 'Show all tubes')));
}

function draw() {
  const writable = state.server?.read_only === false;
  render(document.querySelector('#app'),
    bar(state, toggleLive),
    h('main', { key: state.subject, tabindex: -1, class: writable && 'writable' }, notices(state), content(state)),
    footer());
}

addEventListener('hashchange', navigate);
addEventListener('refresh', refresh);
addEventListener('redraw', draw);
addEventListener('keydown', onKey);
document.addEventListener('visibilitychange', () => state.live && !document.hidden && refresh());
navigate();
