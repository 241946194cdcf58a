// A tube's jobs in one state: the filter, the rows, their ticks and the changes to many.

import { deleteAll, kickAll, moveAll, returnAll } from '../actions/bulk.js';
import { tickedActions } from '../actions/ticked.js';
import { hasStatus, query } from '../api.js';
import { Component, component, h } from '../dom.js';
import { plural, sentence } from '../format.js';
import { redraw } from '../route.js';
import { pageSize, pager } from '../ui/pager.js';
import { table } from '../ui/table.js';
import { action, button, empty } from '../ui/widgets.js';
import { jobColumns } from './jobcolumns.js';
import { describeFilter, filterForm, filterIn } from './jobfilter.js';

/** @typedef {Awaited<ReturnType<typeof loadJobs>> & { tube: string, state: string, total: number, params: Params }} Listing */

const PAGE = 20;

/** @type {Record<string, string>} */
const NOTHING = {
  ready: 'Nothing is waiting for a worker.',
  reserved: 'No worker holds a job from this tube.',
  delayed: 'Jobs that are put or released with a delay wait here.',
  buried: 'Jobs that have failed wait here until they are kicked.',
  finished: 'Jobs stay here for a while after they are deleted.',
};

/**
 * A cursor only leads forwards, so the address has that of each page so far.
 * @param {Params} params
 */
const cursorsOf = ({ after }) => after?.split(' ') ?? [];

/** @param {string} state */
const isChangeable = (state) => state !== 'reserved' && state !== 'finished';

/**
 * @param {Reader} api
 * @param {string} tube
 * @param {string} state
 * @param {Params} params
 */
export async function loadJobs(api, tube, state, params) {
  const filter = filterIn(state, params);
  try {
    const [page, tally, returnable] = await Promise.all([
      api.find('jobs', { tube, state, ...filter, cursor: cursorsOf(params).at(-1), limit: pageSize(params, PAGE), position: true }),
      query(filter) ? api.get('tube/count', { tube, state, ...filter }) : null,
      isChangeable(state) ? api.seldom('tube/count', { tube, origin: '*', ...filter }) : null,
    ]);
    return { jobs: page?.jobs ?? [], next: page?.next, position: page?.position, matched: tally?.count, returnable: returnable?.count ?? 0 };
  } catch (error) {
    if (!hasStatus(error, 400, 404, 409)) throw error;
    return { jobs: [], matched: 0, returnable: 0, fault: hasStatus(error, 404) ? undefined : sentence(error) };
  }
}

/** @param {Listing} listing */
function bulkActions({ tube, state, total, returnable, params }) {
  const matching = { tube, state, filter: filterIn(state, params) };
  const all = query(matching.filter) ? 'all that match' : 'all';
  return isChangeable(state) && [
    returnable > 0 && action(all === 'all' ? 'Send all back' : `Send back ${all}`, () => returnAll(matching)),
    total > 0 && [
      state !== 'ready' && action(`Kick ${all}`, () => kickAll(matching)),
      action(`Move ${all}`, () => moveAll(matching)),
      action(`Delete ${all}`, () => deleteAll(matching), 'bad'),
    ],
  ];
}

/** @param {Listing} listing */
function nothing({ state, fault, params }) {
  const conditions = describeFilter(filterIn(state, params));
  if (fault) return empty('This list cannot be shown', fault);
  if (params.after) return empty(`No more ${state} jobs`, 'Those on this page have moved on.');
  return conditions ? empty(`No ${state} job matches`, `There is none ${conditions}.`) : empty(`No ${state} jobs`, NOTHING[state]);
}

/** @type {(listing: Listing, rows: ListedJob[], held: boolean) => Content} */
function pages({ next, position, total, params }, rows, held) {
  const [cursors, size] = [cursorsOf(params), pageSize(params, PAGE)];
  // Rows that were kept from sliding in belong to the next page.
  const onward = held ? rows.at(-1)?.cursor : next;
  return pager({ offset: position, shown: rows.length, total, size }, {
    previous: cursors.length > 0 && { after: cursors.slice(0, -1).join(' ') },
    next: Boolean(onward) && { after: [...cursors, onward].join(' ') },
  });
}

/**
 * Is the same for all pages of a list.
 * @param {Listing} listing
 */
const listOf = ({ tube, state, params }) => query({ tube, state, ...filterIn(state, params) });

/** @extends {Component<Listing>} */
class JobList extends Component {
  /** @type {Map<number, Job>} */
  ticked = new Map();

  /** @param {Listing} next */
  componentWillReceiveProps(next) {
    if (listOf(next) !== listOf(this.props)) this.ticked.clear();
  }

  /** @type {(jobs: Job[], label: string) => Content} */
  checkbox(jobs, label) {
    const checked = jobs.every(({ id }) => this.ticked.has(id));
    const onChange = () => {
      for (const job of jobs) {
        if (checked) this.ticked.delete(job.id);
        else this.ticked.set(job.id, job);
      }
      redraw();
    };
    return h('input', { type: 'checkbox', 'aria-label': label, checked, onChange });
  }

  untickAll() {
    this.ticked.clear();
    redraw();
  }

  render() {
    const { state, jobs, total, params } = this.props;
    const [filter, ticked] = [filterIn(state, params), [...this.ticked.values()]];
    const found = query(filter) ? `${plural(total, `${state} job`)} found` : plural(total, `${state} job`);
    const elsewhere = ticked.filter(({ id }) => !jobs.some((job) => job.id === id)).length;
    const ticks = `${plural(ticked.length, 'job')} ticked${elsewhere ? `, ${elsewhere} not on this page` : ''}`;
    return [
      filterForm(filter, state),
      h('div.toolbar',
        h('span.muted', ticked.length ? ticks : `${found}, ${state === 'finished' ? 'newest first' : 'in the order of service'}`),
        h('div.actions', ticked.length ? [button('Untick all', () => this.untickAll()), tickedActions(this.ticked)] : bulkActions(this.props))),
      table({
        columns: [
          isChangeable(state) && {
            label: 'Tick', class: 'tick',
            heading: (rows) => this.checkbox(rows, 'Tick every row'), cell: (job) => this.checkbox([job], `Tick job ${job.id}`),
          },
          ...jobColumns(state, jobs.some((job) => job.group)),
        ],
        rows: jobs, keyOf: (job) => job.id, params, hold: ticked.length > 0, empty: nothing(this.props),
        footer: (rows, held) => pages(this.props, rows, held),
      }),
    ];
  }
}

/** @param {Listing} listing */
export const jobList = (listing) => component(JobList, listing);
