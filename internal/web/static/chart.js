// Charts of the server's history. The lines are stretched to fit, so all text is outside the SVG.

import { h } from './dom.js';
import { capital, clock, compact, number, rate } from './format.js';
import { redraw } from './route.js';
import { STATES, card, empty } from './widgets.js';

const STEP = 10; // seconds between points
const SPANS = [5, 10, 20, 30, 40, 60]; // minutes

// The time that the pointer or the arrow keys have picked, in both charts.
let picked = null;

function pick(point) {
  if (picked === point?.time) return;
  picked = point?.time;
  redraw();
}

export const charts = (points) => h('div.columns.later', { key: 'charts' },
  chart('Depth', 'jobs', points, STATES, number),
  chart('Throughput', 'jobs a second', points, ['puts', 'deletes'], rate));

// ceiling is a round number that is at least n, and has a round half.
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n, 2)));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((m) => m * unit >= Math.max(n, 2) && (m * unit) % 2 === 0);
}

const plot = (width, height, props, ...shapes) =>
  h('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true', ...props }, shapes);

// runs cuts the points where the server did not follow the tube.
function runs(points) {
  const starts = [...points.keys()].filter((i) => i === 0 || points[i].time - points[i - 1].time > 2.5 * STEP);
  return starts.map((start, i) => points.slice(start, starts[i + 1]));
}

function chart(title, unit, points, series, format) {
  const tools = h('span.muted', unit);
  if (points.length < 2) {
    return card(title, tools, empty('No history yet', 'The server and its 200 busiest tubes are sampled every ten seconds.'));
  }
  const end = points.at(-1).time;
  const span = 60 * (SPANS.find((minutes) => 60 * minutes >= end - points[0].time) ?? SPANS.at(-1));
  const top = ceiling(Math.max(...points.flatMap((p) => series.map((name) => p[name]))));
  const x = (p) => span - (end - p.time);
  const line = (run, name) => run.map((p) => `${x(p)},${(100 - (100 * p[name]) / top).toFixed(1)}`).join(' ');
  const shown = points.find((p) => p.time === picked) ?? points.at(-1);

  function onpointermove({ clientX, currentTarget }) {
    const box = currentTarget.getBoundingClientRect();
    const distance = (p) => Math.abs(x(p) - (span * (clientX - box.left)) / box.width);
    pick(points.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
  }
  function onkeydown({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) pick(points[points.indexOf(shown) + step] ?? shown);
  }
  const leave = () => pick(null);

  return card(title, [tools, h('span.muted.end', clock(shown.time))],
    h('ul.legend', series.map((name) => h('li', { class: name }, capital(name), ' ', h('strong', format(shown[name]))))),
    h('div.chart',
      h('div.y', [top, top / 2, 0].map((n) => h('span', compact(n)))),
      h('div.plot', {
        tabindex: 0, role: 'img', 'aria-label': `${title} over ${span / 60} minutes. The arrow keys pick a time.`,
        onpointermove, onkeydown, onpointerleave: leave, onblur: leave,
      }, plot(span, 100, {},
        h('path.grid', { d: `M0 0H${span}M0 50H${span}M0 100H${span}` }),
        series.toReversed().map((name) => h('g', { class: name }, runs(points).map((run) => [
          name === series[0] && h('polygon', { points: `${x(run[0])},100 ${line(run, name)} ${x(run.at(-1))},100` }),
          h('polyline', { points: line(run, name) }),
        ]))),
        shown.time === picked && h('path.cursor', { key: 'cursor', d: `M${x(shown)} 0V100` }))),
      h('div.x', [`${span / 60} min ago`, `${span / 120} min`, 'now'].map((label) => h('span', label)))));
}

export function sparkline(values = []) {
  const top = Math.max(1, ...values);
  return values.length > 1 && plot(values.length - 1, 100, { class: 'sparkline ready' },
    h('polyline', { points: values.map((n, i) => `${i},${Math.round(100 - (100 * n) / top)}`).join(' ') }));
}
