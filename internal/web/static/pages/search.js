// The jobs that match what was typed into the search box.

import { h } from '../dom.js';
import { href, varied } from '../route.js';
import { currentSearch } from '../search.js';
import { marker } from '../ui/marks.js';
import { legible } from '../ui/text.js';
import { badge, empty, heading, jobLink, tubeLink } from '../ui/widgets.js';
import { PLACE, foundList } from './found.js';

/** @import { Search } from '../search.js' */

const HELP = 'Type a whole value such as an order number, name=value, a job’s id, a uuid or a class.';

export const title = () => 'Search';

/** @param {Params} params */
function conditionsOf({ q = '', part, class: name, origin }) {
  const kind = part ? 'grep' : q.includes('=') ? 'where' : 'word';
  return { [kind]: q, class: name, origin };
}

/** @type {Page<Search | null>['load']} */
export const load = async (_api, params) => (params.q || params.class ? currentSearch(conditionsOf(params)) : null);

/** @type {(job: FoundJob, params: Params, marked: (text: string) => Content) => Content} */
function outline(job, { q, part }, marked) {
  const { summary = '', match, reason = '', story } = job;
  const shows = (/** @type {string} */ text) => summary.includes(text) || reason.includes(text);
  const unread = job.damage ? 'Its body is damaged' : job.state === 'finished' && !job.body_kept && 'Its body is not kept';
  return [
    String(job.id) === q && !match && h('div', badge('warn', 'Only its id matches')),
    h('a', { href: href('job', { id: job.id }), tabindex: -1 },
      job.class && [h('strong', { title: job.class }, marked(job.class.slice(job.class.lastIndexOf('\\') + 1))), ' '],
      h('span.muted', unread || marked(summary))),
    match && !shows(part && q ? q : match) && h('div', marked(match)),
    story && story === q?.toLowerCase() && match !== `uuid: ${story}` && h('div', 'uuid: ', marked(story)),
    job.group && job.group === q && h('div', 'group: ', marked(job.group)),
    reason && h('div', marked(reason)),
  ];
}

/** @param {Params} params */
const nothing = ({ q, part }) => (q && !part
  ? empty('No job matches', 'Only whole values count, in the same case. A finished job’s values can be found while its body is kept.',
    h('a.button', { href: varied({ part: true }) }, 'Search for it as part of a text'))
  : empty('No job matches', 'Neither the queue nor the history has one.'));

/** @type {Page<Search | null>['view']} */
export function view(search, params) {
  if (!search) return [heading(title()), h('section.card', empty('Search all jobs', HELP))];
  const { q, part, class: name, origin } = params;
  const marked = marker(search.marks, !part);
  return [
    heading(title(), [
      q && [part ? 'for the text “' : 'for “', legible(q), '” '],
      name && ['of the class ', legible(name.replace(/^\\/, '')), ' '],
      origin ? ['from ', tubeLink(origin)] : 'in all tubes and states',
    ]),
    h('section.card', { 'aria-label': 'Jobs' }, foundList(search, [
      { label: 'Job', class: 'lead', cell: (job) => (String(job.id) === q ? h('mark', jobLink(job.id)) : jobLink(job.id)) },
      { label: 'What it is', class: 'excerpt prose', cell: (job) => outline(job, params, marked) },
      ...PLACE,
    ], nothing(params), params)),
  ];
}
