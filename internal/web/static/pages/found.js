// The rows of a search, and how far it has come.

import { h } from '../dom.js';
import { moment, plural, sentence } from '../format.js';
import { refresh } from '../route.js';
import { forgetSearch } from '../search.js';
import { table } from '../ui/table.js';
import { button, empty, tubeLink } from '../ui/widgets.js';
import { stateBadges } from './report.js';

/** @import { Search } from '../search.js' */
/** @import { Column } from '../ui/table.js' */

/** @type {Column<FoundJob>[]} */
export const PLACE = [
  { label: 'Tube', class: 'double place', cell: (job) => tubeLink(job.tube, { state: job.state }) },
  { label: 'State', class: 'double', cell: stateBadges },
  { label: 'Time', class: 'double nowrap', cell: (job) => job.time && moment(job.time) },
];

function searchAgain() {
  forgetSearch();
  refresh();
}

/** @param {Search} search */
function progress(search) {
  const found = plural(search.jobs.length, 'job');
  /** @type {Record<Search['state'], [text: string, label: string, act: () => void]>} */
  const states = {
    running: [`Searching… ${found} so far`, 'Stop', () => search.stop()],
    stopped: [`Stopped at ${found}. There may be more.`, 'Go on', () => search.run()],
    ended: [`${found}, as of ${moment(search.began)}`, 'Search again', searchAgain],
  };
  const [text, label, act] = states[search.state];
  return h('div.toolbar', h('span.muted', { role: 'status' }, text), h('div.actions', button(label, act)));
}

/**
 * @param {Search} search
 * @param {Column<FoundJob>[]} columns
 * @param {Content} nothing what to say once it is sure that no job matches
 * @param {Params} params
 */
export function foundList(search, columns, nothing, params) {
  const failure = Boolean(search.error) && empty('The search has failed', sentence(search.error));
  return [
    progress(search),
    failure && h('div', { role: 'alert' }, failure),
    table({
      columns, rows: search.jobs, keyOf: (job) => job.id, params: { ...params, began: String(search.began) },
      empty: search.state === 'ended' && nothing,
    }),
  ];
}
