// What searches, stories and failures answer.

interface StoryEvent extends JobEvent {
  job: number;
  from?: number;
}

interface FoundJob extends Job {
  class?: string;
  summary?: string;
  match?: string;
  /** The page of a failure adds this. */
  successor?: Successor;
}

/** A job that has taken over another's work. */
interface Successor {
  id: number;
  tube?: string;
  copy: boolean;
  succeeded: boolean;
}

interface Failure {
  class: string;
  reason: string;
  failed: number;
  retried: number;
  first: string;
  last: string;
  job: number;
  tube: string;
}

interface Answers {
  search: { jobs: FoundJob[]; marks: string[]; next?: string };
  failures: { failures: Failure[] };
  [path: `jobs/${number}/story`]: { events: StoryEvent[] };
}
