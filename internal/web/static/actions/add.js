// The changes that add a job. Each can be tried again without adding two.

import { CallError, change, hasStatus } from '../api.js';
import { h } from '../dom.js';
import { ask, closeDialog } from '../ui/dialog.js';
import { field, numberField, tubeField } from '../ui/fields.js';
import { jobLink, tubeLink } from '../ui/widgets.js';
import { BATCH_WARNING, isOfBatch } from './again.js';

// crypto.randomUUID is missing from a page that came over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Returns a way to put whose calls all mean the same job. */
function oneJob() {
  let key = newKey();

  /** @type {(path: string, params: Query, tube: string, body?: string) => Promise<Content>} */
  return async (path, params, tube, body) => {
    /** @type {Promise<Added>} */
    const answer = change(path, params, { body, headers: { 'Idempotency-Key': key } });
    const { id, duplicate, repeated } = await answer.catch((error) => {
      if (hasStatus(error, 0)) throw new CallError(`${error.message}. Trying again here adds no second job, unless the server has restarted`);
      if (!hasStatus(error, 422)) throw error;
      key = newKey();
      throw new CallError(`${error.message}. To add this one as well, confirm again`);
    });
    if (duplicate) return ['Nothing was added: ', tubeLink(tube), ' takes unique jobs, and already has this one as ', jobLink(id), '.'];
    return [repeated ? 'The earlier try had worked: job ' : 'Job ', jobLink(id), ' is in ', tubeLink(tube), '.'];
  };
}

/** @param {string} [name] */
export function addJob(name) {
  const put = oneJob();
  ask({
    title: 'Add a job',
    fields: [
      tubeField('Tube', 'tube', name),
      field('Body', 'body', { rows: 7, autofocus: Boolean(name) }, 'textarea'),
      h('div.fields', numberField('Priority', 'priority', 1024, 0), numberField('Delay (s)', 'delay', 0, 0), numberField('TTR (s)', 'ttr', 60, 1)),
    ],
    verb: 'Add job',
    run: ({ tube, body, priority, delay, ttr }) => put('jobs', { tube: tube.trim(), priority, delay, ttr }, tube.trim(), body),
  });
}

/** @param {Job} job */
export function putAgain({ id, tube, origin }) {
  const put = oneJob();
  /** @type {(to: string, force: boolean) => Promise<Content>} */
  const again = (to, force) => put(`finished/${id}/put-again`, { to, force }, to);
  ask({
    title: `Put job #${id} again?`,
    text: 'A new job gets its body, priority and time to run, so its work is done once more.',
    fields: tubeField('To the tube', 'to', origin ?? tube),
    verb: 'Put again',
    run: ({ to }, isWanted) => again(to.trim(), false).catch((error) => {
      if (!isOfBatch(error) || !isWanted()) throw error;
      closeDialog(); // so that the focus starts on Cancel
      ask({ title: `Job #${id} is of a batch`, text: BATCH_WARNING, verb: 'Put again anyway', destroys: true, run: () => again(to.trim(), true) });
      return 'Nothing was put yet.';
    }),
  });
}
