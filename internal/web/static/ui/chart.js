// Charts of the server's history. The lines are stretched to fit, so all text is outside the SVG.

import { h } from '../dom.js';
import { capital, clock, compact, number, rate } from '../format.js';
import { redraw } from '../route.js';
import { STATES, card, empty } from './widgets.js';

const STEP = 10; // seconds between points
const SPANS = [5, 10, 20, 30, 40, 60]; // minutes

/** @typedef {Point & { finished: number }} Sample */

/** @type {number | undefined} */
let picked; // the time that the pointer or the arrow keys have picked, in both charts

/** @param {Sample | null} point */
function pick(point) {
  if (picked === point?.time) return;
  picked = point?.time;
  redraw();
}

/**
 * A flushed job is deleted, but nobody has worked on it.
 * @type {(point: Point) => Sample}
 */
export const withFinished = (point) => ({ ...point, finished: Math.max(0, point.deletes - point.flushed) });

/** @param {Point[]} points */
export const charts = (points) => h('div.columns.later',
  chart('Depth', 'jobs', points.map(withFinished), STATES, number),
  chart('Throughput', 'jobs a second', points.map(withFinished), ['puts', 'finished'], rate));

/**
 * Returns a round number that is at least n, and has a round half.
 * @param {number} n
 */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n, 2)));
  return unit * ([1, 2, 3, 4, 6, 8].find((m) => m * unit >= Math.max(n, 2) && (m * unit) % 2 === 0) ?? 10);
}

/** @type {(width: number, height: number, props: Props, ...shapes: Content[]) => Content} */
const plot = (width, height, props, ...shapes) =>
  h('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true', ...props }, shapes);

/**
 * Cuts the points where the server did not follow the tube.
 * @param {Sample[]} points
 */
function runs(points) {
  const starts = [...points.keys()].filter((i) => i === 0 || points[i].time - points[i - 1].time > 2.5 * STEP);
  return starts.map((start, i) => points.slice(start, starts[i + 1]));
}

/** @type {(title: string, unit: string, points: Sample[], series: (keyof Sample)[], format: (n: number) => string) => Content} */
function chart(title, unit, points, series, format) {
  const tools = h('span.muted', unit);
  const legend = (/** @type {Sample | null} */ point) =>
    h('ul.legend', series.map((name) => h('li', { class: name }, capital(name), ' ', h('strong', point ? format(point[name]) : '–'))));
  if (points.length < 2) {
    // It is as high as a chart, so the rows below stay in place when the first samples come.
    return card(title, tools, legend(null),
      h('div.chart', empty('No history yet', 'The server and its 200 busiest tubes are sampled every ten seconds.')));
  }
  const last = points[points.length - 1];
  const end = last.time;
  const span = 60 * (SPANS.find((minutes) => 60 * minutes >= end - points[0].time) ?? Math.max(...SPANS));
  const top = ceiling(Math.max(...points.flatMap((p) => series.map((name) => p[name]))));
  const x = (/** @type {Sample} */ p) => span - (end - p.time);
  /** @type {(run: Sample[], name: keyof Sample) => string} */
  const line = (run, name) => run.map((p) => `${x(p)},${(100 - (100 * p[name]) / top).toFixed(1)}`).join(' ');
  const shown = points.find((p) => p.time === picked) ?? last;

  /** @param {PointerEvent & { currentTarget: Element }} event */
  function onPointerMove({ clientX, currentTarget }) {
    const box = currentTarget.getBoundingClientRect();
    const distance = (/** @type {Sample} */ p) => Math.abs(x(p) - (span * (clientX - box.left)) / box.width);
    pick(points.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) pick(points[points.indexOf(shown) + step] ?? shown);
  }
  const leave = () => pick(null);

  return card(title, [tools, h('span.muted.end', clock(1000 * shown.time))],
    legend(shown),
    h('div.chart',
      h('div.y', [top, top / 2, 0].map((n) => h('span', compact(n)))),
      h('div.plot', {
        tabindex: 0, role: 'img', 'aria-label': `${title} over ${span / 60} minutes. The arrow keys pick a time.`,
        onPointerMove, onKeyDown, onPointerLeave: leave, onBlur: leave,
      }, plot(span, 100, {},
        h('path.grid', { d: `M0 0H${span}M0 50H${span}M0 100H${span}` }),
        series.toReversed().map((name) => h('g', { class: name }, runs(points).map((run) => [
          name === series[0] && h('polygon', { points: `${x(run[0])},100 ${line(run, name)} ${x(run[run.length - 1])},100` }),
          h('polyline', { points: line(run, name) }),
        ]))),
        shown.time === picked && h('path.cursor', { key: 'cursor', d: `M${x(shown)} 0V100` }))),
      h('div.x', [`${span / 60} min ago`, `${span / 120} min`, 'now'].map((label) => h('span', label)))));
}

/** @param {number[]} values */
export function sparkline(values = []) {
  const top = Math.max(1, ...values);
  return values.length > 1 && plot(values.length - 1, 100, { class: 'sparkline ready' },
    h('polyline', { points: values.map((n, i) => `${i},${Math.round(100 - (100 * n) / top)}`).join(' ') }));
}
