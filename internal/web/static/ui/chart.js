// Charts of the server's history. The lines are stretched to fit, so all text is outside the SVG.

import { h } from '../dom.js';
import { capital, clock, compact, duration, number, rate } from '../format.js';
import { redraw, vary } from '../route.js';
import { STATES, button, card, empty } from './widgets.js';

/** @typedef {'puts' | 'finished' | 'failures'} Rate */
/** @typedef {State | Rate | `peak_${Rate}`} Figure */
/** @typedef {{ name: State | Rate, peak?: Figure }} Line */

const PERIODS = { hour: 'Hour', day: 'Day', month: '30 days' };
const MINUTES = [5, 10, 20, 30, 40, 60]; // an hour's chart is as short as its points allow

/** @type {Rate[]} */
const RATES = ['puts', 'finished', 'failures'];

/** @type {number | undefined} */
let picked; // the time that the pointer or the arrow keys have picked, in both charts

/** @param {Point | null} point */
function pick(point) {
  if (picked === point?.time) return;
  picked = point?.time;
  redraw();
}

/** @param {Params} params */
export const periodOf = ({ period = '' }) => (Object.hasOwn(PERIODS, period) ? period : 'hour');

/** @param {Point} point */
const hasRates = (point) => point.seconds > 0;

/**
 * Returns the last of some points, unless it is too old to stand for the present.
 * @type {(history: Chart, points: Point[]) => Point | undefined}
 */
const latest = ({ to, step }, points) => points.slice(-1).find((point) => to - point.time < 2.5 * step);

/** @param {Chart} history */
export const latestRates = (history) => latest(history, history.points.filter(hasRates));

/** @param {Chart} history */
export function charts(history) {
  const { period, step } = history;
  const coarse = period !== 'hour';
  return h('div.charts.later',
    h('div.periods', { role: 'group', 'aria-label': 'Period of the charts' }, Object.entries(PERIODS).map(([name, label]) =>
      button(label, () => vary({ period: name === 'hour' ? null : name }), { 'aria-pressed': String(name === period) }))),
    h('div.columns',
      chart('Depth', coarse ? `most jobs in ${duration(step)}` : 'jobs', history, () => true, STATES.map((name) => ({ name })), number),
      chart('Throughput', coarse ? `jobs a second over ${duration(step)}` : 'jobs a second', history, hasRates,
        RATES.map((name) => ({ name, peak: coarse ? /** @type {const} */ (`peak_${name}`) : undefined })), rate)));
}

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
 * Cuts the points wherever nothing is known. One that stands alone is doubled, which draws a dot.
 * @type {(points: Point[], known: (point: Point) => boolean) => Point[][]}
 */
function runs(points, known) {
  const starts = [...points.keys()].filter((i) => i === 0 || points[i].after_gap || !known(points[i - 1]) || !known(points[i]));
  return starts.map((start, i) => points.slice(start, starts[i + 1]))
    .filter((run) => known(run[0]))
    .map((run) => (run.length > 1 ? run : [run[0], run[0]]));
}

/**
 * Returns the length of the time axis, in seconds and in a unit that people would use.
 * @param {Chart} history
 */
function axis({ period, from, to, points }) {
  if (period === 'day') return { span: to - from, count: (to - from) / 3600, unit: 'hours' };
  if (period === 'month') return { span: to - from, count: (to - from) / 86400, unit: 'days' };
  const count = MINUTES.find((minutes) => 60 * minutes >= to - points[0].time) ?? Math.max(...MINUTES);
  return { span: 60 * count, count, unit: 'min' };
}

/** @type {(history: Chart, point: Point) => string} */
const when = ({ period }, { time }) => (period === 'hour' ? clock(1000 * time)
  : new Date(1000 * time).toLocaleString([], { hourCycle: 'h23', month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit' }));

/** @type {(title: string, note: string, history: Chart, known: (point: Point) => boolean, lines: Line[], format: (n: number) => string) => Content} */
function chart(title, note, history, known, lines, format) {
  const points = history.points.filter(known);
  const tools = h('span.muted', note);
  const legend = (/** @type {Point | undefined} */ point) => h('ul.legend', lines.map(({ name, peak }) =>
    h('li', { class: name }, capital(name), ' ', h('strong', point ? format(point[name]) : '–'),
      point && peak && point[peak] > point[name] && `, peak ${format(point[peak])}`)));
  if (points.length === 0) {
    // It is as high as a chart, so the rows below stay in place when the first samples come.
    return card(title, tools, legend(undefined),
      h('div.chart', empty('No samples yet', 'The server and its 200 busiest tubes are sampled every ten seconds.')));
  }
  const { span, count, unit } = axis(history);
  const top = ceiling(Math.max(...points.flatMap((p) => lines.map(({ name, peak }) => p[peak ?? name]))));
  const x = (/** @type {Point} */ p) => span - (history.to - p.time);
  /** @type {(run: Point[], figure: Figure) => string} */
  const line = (run, figure) => run.map((p) => `${x(p)},${(100 - (100 * p[figure]) / top).toFixed(1)}`).join(' ');
  const shown = points.find((p) => p.time === picked) ?? latest(history, points);

  /** @param {PointerEvent & { currentTarget: Element }} event */
  function onPointerMove({ clientX, currentTarget }) {
    const box = currentTarget.getBoundingClientRect();
    const distance = (/** @type {Point} */ p) => Math.abs(x(p) - (span * (clientX - box.left)) / box.width);
    pick(points.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) pick(shown ? points[points.indexOf(shown) + step] ?? shown : points[points.length - 1]);
  }
  const leave = () => pick(null);

  return card(title, [tools, h('span.muted.end', shown ? when(history, shown) : 'No recent sample')],
    legend(shown),
    h('div.chart',
      h('div.y', [top, top / 2, 0].map((n) => h('span', compact(n)))),
      h('div.plot', {
        tabindex: 0, role: 'img', 'aria-label': `${title} over ${count} ${unit}. The arrow keys pick a time.`,
        onPointerMove, onKeyDown, onPointerLeave: leave, onBlur: leave,
      }, plot(span, 100, {},
        h('path.grid', { d: `M0 0H${span}M0 50H${span}M0 100H${span}` }),
        lines.toReversed().map(({ name, peak }) => h('g', { class: name }, runs(history.points, known).map((run) => [
          name === lines[0].name && h('polygon', { points: `${x(run[0])},100 ${line(run, name)} ${x(run[run.length - 1])},100` }),
          peak && h('polyline.peak', { class: run[0] === run[1] && 'dot', points: line(run, peak) }),
          h('polyline', { class: run[0] === run[1] && 'dot', points: line(run, name) }),
        ]))),
        shown && shown.time === picked && h('path.cursor', { key: 'cursor', d: `M${x(shown)} 0V100` }))),
      h('div.x', [`${count} ${unit} ago`, `${count / 2} ${unit}`, 'now'].map((label) => h('span', label)))));
}

/** @param {number[]} values */
export function sparkline(values = []) {
  const top = Math.max(1, ...values);
  return values.length > 1 && plot(values.length - 1, 100, { class: 'sparkline ready' },
    h('polyline', { points: values.map((n, i) => `${i},${Math.round(100 - (100 * n) / top)}`).join(' ') }));
}
