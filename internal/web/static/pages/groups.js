// A tube's groups.

import { pauseGroup, resume } from '../actions/pause.js';
import { h } from '../dom.js';
import { duration, number } from '../format.js';
import { href } from '../route.js';
import { ENDLESS_PAUSE } from '../ui/status.js';
import { table } from '../ui/table.js';
import { legible } from '../ui/text.js';
import { action, badge, empty, none } from '../ui/widgets.js';
import { stateColumns } from './tubecolumns.js';

/** @type {Record<string, string>} */
const HELD_BACK = {
  paused: 'Tube paused', concurrency: 'Tube at concurrency', rate: 'Tube rate-limited', 'group-concurrency': 'At concurrency',
  'group-rate': 'Rate-limited', order: 'In order', regrouping: 'Regrouping', expiring: 'Expiring',
};

/** @param {Group} group */
function hindrance({ pause, pause_left = 0, held_back }) {
  if (pause) return badge('warn', pause === ENDLESS_PAUSE ? 'Paused' : `Paused for ${duration(pause_left)}`);
  return held_back !== 'none' && badge('warn', HELD_BACK[held_back] ?? held_back);
}

/** @type {(name: string, groups: Group[], total: number, params: Params) => Content} */
export function groupList(name, groups, total, params) {
  const listOf = (/** @type {Group} */ group) => ({ name, group: group.name });
  /** @type {import('../ui/table.js').Column<Group>[]} */
  const columns = [
    { label: 'Group', class: 'lead', cell: (g) => [
      h('a.name', { href: href('tube', listOf(g)) }, g.name === '-' ? 'Without a key' : legible(g.name)), hindrance(g),
    ] },
    ...stateColumns(listOf),
    { label: 'Longest wait', class: 'number', cell: (g) => (g.ready ? duration(g.oldest) : none()) },
    {
      label: 'Actions', class: 'tools', heading: () => h('span.unseen', 'Actions'),
      cell: (g) => h('div.actions', g.pause ? action('Resume', () => resume(name, g.name)) : action('Pause', () => pauseGroup(name, g.name))),
    },
  ];
  return table({
    columns, rows: groups, keyOf: (g) => g.name, params,
    empty: empty('No groups', 'A group exists while it has jobs, or is paused.'),
    footer: () => total > groups.length && h('p.pager', h('span',
      `These are the ${number(groups.length)} of ${number(total)} with the most waiting jobs. A list of jobs can be filtered by any group.`)),
  });
}
