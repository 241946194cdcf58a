// The changes to all jobs that match. Each counts them first, and takes only the jobs that it has counted.

import { MISDIRECTED, change, hasStatus, reader } from '../api.js';
import { plural } from '../format.js';
import { describeFilter } from '../pages/jobfilter.js';
import { ask } from '../ui/dialog.js';
import { tubeField } from '../ui/fields.js';
import { tubeLink } from '../ui/widgets.js';

/**
 * Without a state, it is all jobs but the reserved.
 * @typedef {{ tube: string, state?: string, filter?: Params }} Matching
 */

/**
 * @typedef {object} BulkChange
 * @property {string} path
 * @property {string} verb
 * @property {string} noun
 * @property {string} effect
 * @property {Content} [fields]
 * @property {boolean} [destroys]
 * @property {(jobs: string, to: string) => Content} done
 */

/**
 * Says what a deletion would leave waiting in Laravel.
 * @param {Params} selection
 */
async function describeStranded(selection) {
  const { inspected, in_batches, holding_locks } = await reader().get('tube/dependents', selection);
  /** @type {(jobs: number, harm: string) => string} */
  const warn = (jobs, harm) => (jobs ? ` It would strand ${harm} (${jobs} of the ${plural(inspected, 'job')} inspected).` : '');
  return warn(in_batches, 'a Laravel batch, which then never finishes')
    + warn(holding_locks, 'a ShouldBeUnique lock, so that Laravel drops new dispatches of the job');
}

/** @type {(matching: Matching, bulk: BulkChange) => Promise<void>} */
async function changeAll({ tube, state, filter = {} }, { path, verb, noun, effect, fields, destroys, done }) {
  const selection = { tube, state, ...filter };
  const conditions = describeFilter(filter);
  const text = `This is every ${noun} that is now in ${tube}${conditions && ` ${conditions}`}. ${effect} Jobs that come later are left alone.`;
  const update = ask({ title: 'Counting…', text, fields, verb, destroys });

  async function offer(isRecount = false) {
    const { count, up_to_id, counted } = await reader().get('tube/count', { ...selection, remember: true });
    // A cluster remembers no count until all its nodes are upgraded.
    const only = counted ? { tube, state, counted } : { ...selection, up_to_id };
    update(count === 0 ? { title: 'No job matches', text: null, fields: null, verb: undefined } : {
      title: `${verb} ${plural(count, noun)}?`,
      async run(values) {
        const to = values.to?.trim();
        const changed = await change(path, { ...only, to }).catch(async (error) => {
          if (!hasStatus(error, MISDIRECTED)) throw error;
          if (isRecount) {
            update({ title: 'The count was lost again', text: null, fields: null, verb: undefined, run: undefined });
            throw new Error('only the node that has counted knows the jobs. If a load balancer never comes back to it, open one node’s own address');
          }
          await offer(true);
          throw new Error('the server no longer had that count, so the jobs were counted anew. To take them, confirm again');
        });
        const gone = count - changed.count;
        return [done(plural(changed.count, 'job'), to), gone > 0 && ` ${plural(gone, 'job')} had moved on.`];
      },
    });
  }

  try {
    if (destroys) update({ text: text + await describeStranded(selection) });
    await offer();
  } catch (error) {
    update({ title: 'The jobs cannot be counted', error });
  }
}

/** @param {Matching} matching */
const nounOf = ({ state }) => (state ? `${state} job` : 'job');

/** @param {Matching} matching */
export const kickAll = (matching) => changeAll(matching, {
  path: 'tube/kick', verb: 'Kick', noun: nounOf(matching), effect: 'Each becomes ready.', done: (jobs) => `Kicked ${jobs}.`,
});

/** @param {Matching} matching */
export const moveAll = (matching) => changeAll(matching, {
  path: 'tube/move', verb: 'Move', noun: nounOf(matching), effect: 'Each keeps its id.', fields: tubeField('To the tube', 'to'),
  done: (jobs, to) => [`Moved ${jobs} to `, tubeLink(to, { state: matching.state }), '.'],
});

/** @param {Matching} matching */
export const returnAll = ({ tube, filter }) => changeAll({ tube, filter: { origin: '*', ...filter } }, {
  path: 'tube/return', verb: 'Send back', noun: 'dead letter', done: (jobs) => `Sent ${jobs} back.`,
  effect: 'Whatever its state, each becomes ready in the tube that it came from, with fresh attempts.',
});

/** @param {Matching} matching */
export const deleteAll = (matching) => changeAll(matching, {
  path: 'tube/flush', verb: 'Delete', noun: nounOf(matching), destroys: true, done: (jobs) => `Deleted ${jobs}.`,
  effect: matching.state ? 'Each is removed for good.' : 'Each is removed for good, unless a worker holds it.',
});
