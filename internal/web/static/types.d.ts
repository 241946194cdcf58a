// The objects of the API, as docs/http.md lists them, and the types that all modules share.

type Content = import('preact').ComponentChildren;
type Props = Record<string, unknown>;

/** The parameters in a page's address. */
type Params = Record<string, string | undefined>;
/** Parameters for an address or a call. Those without a value are left out. */
type Query = Record<string, string | number | boolean | null | undefined>;

type Reader = ReturnType<typeof import('./api.js').reader>;

interface Page<Data> {
  title(params: Params): string;
  /** Asks the API. It gets what it returned the last time for the same tube or job. */
  load(api: Reader, params: Params, last?: Data): Promise<Data>;
  view(data: Data, params: Params, server: Server): Content;
}

type State = 'ready' | 'reserved' | 'delayed' | 'buried';
type ByState = Record<State, number>;
type Counters = Record<
  'puts' | 'deletes' | 'flushed' | 'timeouts' | 'buries' | 'duplicates' | 'dead_letters' | 'overflows' | 'expired', number>;

interface Server extends ByState, Counters {
  version: string;
  uptime: number;
  draining: boolean;
  stopping: boolean;
  read_only: boolean;
  token: string;
  max_job_size: number;
  memory: number;
  max_memory: number;
  log_bytes: number | null;
  disk_free: number | null;
  body_cache: BodyCache | null;
  damaged: number;
  node: ClusterNode | null;
  addresses: string[] | null;
  connections: number;
  producers: number;
  workers: number;
  idle: number;
  refusals: Record<string, number>;
}

type BodyCache = Record<'bytes' | 'limit' | 'absent' | 'hits' | 'misses', number>;

interface ClusterNode {
  name: string;
  role: string;
  term: number;
  leader: string;
  lag: number;
  ready: boolean;
  rules_differ: boolean;
  draining: boolean;
  cluster_draining: boolean;
}

interface TubeRules {
  policy?: Record<string, string>;
  keep_finished: number;
}

interface Tube extends ByState, Counters, TubeRules {
  name: string;
  bytes: number;
  workers: number;
  using: number;
  pause: number;
  pause_left: number;
  oldest: number;
  held_back: string;
  groups: number;
  trend?: number[];
}

interface Point extends ByState {
  time: number;
  after_gap: boolean;
  seconds: number;
  puts: number;
  finished: number;
  failures: number;
  peak_puts: number;
  peak_finished: number;
  peak_failures: number;
}

interface Chart {
  period: string;
  step: number;
  from: number;
  to: number;
  points: Point[];
}

interface JobEvent {
  event: string;
  time: string;
  tube?: string;
  to?: string;
  client?: string;
  node?: string;
  duplicate?: boolean;
  waited?: number;
  ran?: number;
}

interface Job extends Partial<Omit<JobEvent, 'tube'>>, Record<'reserves' | 'timeouts' | 'releases' | 'buries' | 'kicks', number> {
  id: number;
  tube: string;
  state: State | 'finished';
  priority: number;
  age: number;
  ttr: number;
  time_left: number;
  size: number;
  attempts: number;
  holder?: number;
  held?: number;
  origin?: string;
  group?: string;
  expires_in?: number;
  body_kept?: boolean;
  damage?: 'unreadable' | 'lost';
}

interface ListedJob extends Job {
  cursor: string;
  class?: string;
  summary?: string;
  excerpt?: string;
  binary?: boolean;
  encrypted?: boolean;
  chained?: number;
}

interface Preview {
  format: 'json' | 'text' | 'binary';
  text: string;
  shown: number;
  size: number;
  framework?: string;
  class?: string;
  encrypted?: boolean;
  chain?: string[];
  decoded?: string;
  decoded_cut?: boolean;
  undecoded?: string;
}

interface Group extends ByState {
  name: string;
  oldest: number;
  held_back: string;
}

interface JobClass extends ByState, Partial<Record<'finished' | 'retried' | 'dead_lettered' | 'wait_mean' | 'run_mean' | 'run_max', number>> {
  class: string;
}

interface Connection {
  id: number;
  address: string;
  node?: string;
  age: number;
  producer: boolean;
  worker: boolean;
  waiting: boolean;
  using: string;
  watching: string[];
  reserved: number;
  jobs: number[];
  held: number[] | null;
}

interface Schedule {
  name: string;
  cron: string;
  timezone: string;
  tube: string;
  next?: string;
  overdue: number;
  last_job: number;
  last_state?: Job['state'];
  puts: number;
  skips: number;
}

interface Tally {
  count: number;
  up_to_id: number;
}

interface Added {
  id: number;
  tube?: string;
  duplicate?: boolean;
  repeated?: boolean;
}

/** What each path answers to a GET. */
interface Answers {
  overview: Server;
  history: Chart;
  schedules: { schedules: Schedule[] };
  connections: { connections: Connection[]; matched: number };
  tubes: { tubes: Tube[]; matched: number };
  tube: Tube;
  'tube/policy': TubeRules;
  'tube/count': Tally;
  'tube/dependents': Record<'inspected' | 'in_batches' | 'holding_locks', number>;
  'tube/classes': { classes: JobClass[] | null };
  groups: { groups: Group[] };
  jobs: { jobs: ListedJob[]; next?: string };
  [path: `${'jobs' | 'finished'}/${number}`]: Job;
  [path: `${'jobs' | 'finished'}/${number}/preview`]: Preview;
  [path: `jobs/${number}/history`]: { events: JobEvent[] };
}
