// Loads the page that the address names, and draws it.

import { underPointer } from './aim.js';
import { forgetAnswers, reader } from './api.js';
import { h, one, part, render } from './dom.js';
import { sentence } from './format.js';
import { OutOfStepError, outOfStep } from './health.js';
import { onKey } from './keys.js';
import { Live } from './live.js';
import * as failures from './pages/failures.js';
import * as job from './pages/job.js';
import * as missing from './pages/missing.js';
import * as nodes from './pages/nodes.js';
import * as schedules from './pages/schedules.js';
import * as search from './pages/search.js';
import * as tube from './pages/tube.js';
import * as tubes from './pages/tubes.js';
import * as workers from './pages/workers.js';
import { arrive, depart } from './place.js';
import { href, route } from './route.js';
import { bar, footer, notices, staleness } from './shell.js';
import { PATIENCE } from './timing.js';
import { closeDialog } from './ui/dialog.js';
import { findings, loadFindings } from './ui/findings.js';
import { button, empty, homeLink } from './ui/widgets.js';

/** @type {Map<string, Page<unknown>>} */
const PAGES = new Map(Object.entries({ '': tubes, tube, job, search, failures, workers, schedules, nodes }));

let visit = 0; // counts the changes of address
let section = '';
let subject = ''; // the page, and its tube or job
/** @type {Server | null} */
let server = null;
/** @type {{ data: unknown, found: Finding[] | string, params: Params, visit: number } | null} */
let shown = null; // the last load of this subject that worked

const live = new Live(load, () => underPointer(draw));
const page = () => PAGES.get(section) ?? missing;

/** @type {(signal: AbortSignal, whole: boolean) => Promise<void>} */
async function load(signal, whole) {
  const { params } = route();
  if (live.error || outOfStep(server)) forgetAnswers(); // they are from before the outage
  const [overview, data] = [
    reader(AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)])).get('overview'),
    whole ? page().load(reader(signal), params, shown?.data) : null,
  ];
  // The overview needs no cluster, so it comes first: it can tell why the page could not be had.
  data?.catch(() => {});
  server = await overview;
  const trouble = outOfStep(server);
  if (trouble) underPointer(draw); // the page's calls may wait for a leader
  const [loaded, found] = await Promise.all([
    data?.catch((error) => Promise.reject(trouble ? new OutOfStepError(trouble.reason) : error)),
    // The overview would count the connection of this call, if that came first.
    whole && section === '' && !trouble ? loadFindings(reader(signal)) : [],
  ]);
  if (whole && !signal.aborted) shown = { data: loaded, found, params, visit };
}

function navigate() {
  const { page: to, params } = route();
  const [from, next] = [subject, href(to, { name: params.name, id: params.id })];
  visit++;
  closeDialog();
  depart(next !== from);
  if (next !== from) {
    [section, subject, shown, live.error] = [to, next, null, null];
    document.title = `${page().title(params)} · beanpole`;
    draw();
    if (from) one('main')?.focus({ preventScroll: true });
  }
  live.refresh();
}

function content() {
  if (shown && server) return [findings(shown.found), page().view(shown.data, shown.params, server)];
  if (!live.error) return h('p.loading', 'Loading…');
  return h('section.card', { role: 'alert' },
    empty('This page cannot be shown', sentence(live.error), button('Try again', () => live.refresh()), homeLink()));
}

function draw() {
  render([
    bar(section, server, live),
    h('main', { key: subject, tabindex: -1, class: server?.read_only === false && 'writable' }, server && notices(server, section), content()),
    footer(),
    shown && staleness(section, server, live),
  ], part('#app'));
  if (shown?.visit === visit) arrive();
}

addEventListener('popstate', navigate); // unlike hashchange, it also comes between entries with one address
addEventListener('refresh', () => live.refresh());
addEventListener('redraw', draw);
addEventListener('keydown', onKey);
document.addEventListener('visibilitychange', () => {
  if (live.on && !document.hidden) live.refresh();
  draw();
});
navigate();
