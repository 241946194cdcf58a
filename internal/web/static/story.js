// What the events of a story say of one of its jobs.

const ENDINGS = ['delete', 'flush', 'expire'];

/** @param {JobEvent} event */
const ends = ({ event, to }) => ENDINGS.includes(event) && !to;

/**
 * The outcome "deleted" only says that nobody has reported one.
 * @param {{ outcome?: string }} attempt
 */
export const isReported = ({ outcome }) => Boolean(outcome) && outcome !== 'deleted';

/**
 * Reports whether a put is a worker's copy of a job that it still held, as Symfony makes them.
 * @type {(put: StoryEvent, story: StoryEvent[]) => boolean}
 */
export function isCopy(put, story) {
  const before = story.slice(0, story.indexOf(put)).findLast(({ job }) => job === put.from);
  return before !== undefined && !ends(before);
}

/**
 * Returns the job that has taken over a job's work: a later one, one that still waits, or one
 * that has succeeded since.
 * @type {(id: number, story: StoryEvent[]) => Successor | undefined}
 */
export function successorOf(id, story) {
  const start = story.findIndex(({ job }) => job === id);
  const lastEvents = [...new Map(story.map((event) => [event.job, event])).values()];
  const last = lastEvents.findLast((event) => event.job !== id &&
    (event.job > id || !ends(event) || (event.outcome === 'succeeded' && story.indexOf(event) > start)));
  if (!last) return undefined;
  const put = story.find(({ job }) => job === last.job) ?? last;
  return { id: last.job, tube: last.to ?? last.tube, copy: isCopy(put, story), succeeded: last.outcome === 'succeeded' };
}

/** @type {(api: Reader, id: number) => Promise<StoryEvent[]>} */
export const storyOf = async (api, id) => (await api.find(`jobs/${id}/story`))?.events ?? [];
