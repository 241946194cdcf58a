// One job: its body and its counters.

import { jobActions } from './actions.js';
import { find, url } from './api.js';
import { h } from './dom.js';
import { bytes, capital, duration, number } from './format.js';
import { prettyJSON } from './json.js';
import { phpObject } from './php.js';
import { href } from './route.js';
import { badge, card, count, empty, facts, heading, notice, tubeLink } from './widgets.js';

export const title = ({ id }) => `Job #${id}`;

// A body never changes, so it is fetched once. It stays on show when the job is
// gone, since a worker may finish it at any moment.
export async function load({ id = '0' }, last) {
  const path = `jobs/${encodeURIComponent(id)}`;
  const job = await find(path);
  if (!job) return { ...last, gone: true };
  // A server without a log uses its ids again after a restart.
  if (last?.body && !last.gone && job.age >= last.job.age) return { job, body: last.body };
  const preview = await find(`${path}/preview`);
  return { job, body: preview && readable(preview) };
}

// readable describes a body once, since a large one has many thousands of parts.
function readable(preview) {
  if (preview.format !== 'json') return { ...preview, content: h('pre', { class: preview.format }, preview.text) };
  const object = preview.shown === preview.size && phpObject(preview.text);
  return { ...preview, content: h('pre', prettyJSON(preview.text)), object: object && h('pre', prettyJSON(object)) };
}

export function view({ job, gone, body }, params) {
  if (!job || !body) {
    const home = h('a.button', { href: href('') }, 'Show all tubes');
    return [heading(title(params)), h('section.card', empty('There is no such job', 'It has been finished or deleted, or never existed.', home))];
  }
  const notes = [badge(gone ? 'plain' : job.state, gone ? 'Gone' : capital(job.state)), ' in ', tubeLink(job.tube, job.state)];
  const download = !gone && h('div.actions', h('a.button', { href: url(`jobs/${job.id}/body`).href }, 'Download'));
  const size = body.shown < body.size ? `the first ${bytes(body.shown)} of ${bytes(body.size)}` : bytes(body.size);
  return [
    heading(title(params), notes, !gone && jobActions(job)),
    gone && notice('plain', 'This job is gone', 'It has been finished or deleted. This is how it last looked.'),
    h('div.columns.sided', { key: 'job' },
      h('div.stack',
        body.object && card(body.framework === 'Symfony' ? 'Envelope' : 'Command', h('span.muted', 'from PHP’s serialized form'), body.object),
        card('Body', [h('span.muted', `${{ json: 'JSON' }[body.format] ?? body.format}, ${size}`), download],
          body.size ? body.content : empty('Empty', 'This job has no body.'))),
      card('Details', null, details(job, body))),
  ];
}

const details = (job, body) => facts(
  body.class && [`${body.framework} class`, h('strong', body.class)],
  job.origin && ['Dead letter from', tubeLink(job.origin)],
  job.holder && ['Held by', h('a', { href: href('workers', { after: job.holder - 1 }) }, `connection ${job.holder}`)],
  job.state === 'reserved' && ['Time left', duration(job.time_left)],
  job.state === 'delayed' && ['Due in', duration(job.time_left)],
  ['Priority', job.priority],
  ['Age', duration(job.age)],
  ['Time to run', duration(job.ttr)],
  ['Attempts', number(job.attempts)],
  ...['reserves', 'timeouts', 'releases', 'buries', 'kicks'].map((key) => [capital(key), count(job[key])]),
);
