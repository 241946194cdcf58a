// Lists of jobs, and changes to many.

interface ListedJob extends Job {
  cursor: string;
  class?: string;
  summary?: string;
  excerpt?: string;
  binary?: boolean;
  encrypted?: boolean;
  chained?: number;
}

interface Tally {
  count: number;
  up_to_id: number;
  counted?: string;
}

interface Added {
  id: number;
  tube?: string;
  duplicate?: boolean;
  repeated?: boolean;
}

interface Answers {
  'tube/count': Tally;
  'tube/dependents': Record<'inspected' | 'in_batches' | 'holding_locks', number>;
  jobs: { jobs: ListedJob[]; next?: string; position?: number };
}
