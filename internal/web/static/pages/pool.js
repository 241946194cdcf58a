// What a pool's page has beside that of a tube.

import { h } from '../dom.js';
import { number } from '../format.js';
import { table } from '../ui/table.js';
import { STATES, card, empty } from '../ui/widgets.js';
import { TUBE_COLUMNS } from './tubecolumns.js';

/** @param {Pool} pool */
const entries = ({ tubes, weights }) => [
  weights ? 'Its workers share their turns between ' : 'Its workers get the jobs of ',
  tubes.map((entry, i) => [i > 0 && (weights ? ', ' : ', then '), h('code', entry), weights && ` (weight ${weights[i]})`]),
  '. The charts and lists below have only the jobs that were put to the pool itself.',
];

/** @type {(pool: Pool, params: Params) => Content} */
export function poolCard(pool, params) {
  const { members = [], member_count: total = 0 } = pool;
  return card('Pool', h('span.muted', STATES.map((state) => `${number(pool[state])} ${state}`).join(' · ')),
    h('p.about', entries(pool)),
    table({
      columns: TUBE_COLUMNS, rows: members, keyOf: (t) => t.name, params,
      empty: empty('No members', 'No tube that exists fits its entries.'),
      footer: () => total > members.length &&
        h('p.pager', h('span', `These are the ${number(members.length)} of ${number(total)} members with the most ready jobs.`)),
    }));
}
