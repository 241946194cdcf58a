// Tubes, their charts, and the connections that use them.

interface TubeRules {
  policy?: Record<string, string>;
  keep_finished: number;
}

interface Tube extends ByState, Counters, Reports, TubeRules {
  name: string;
  bytes: number;
  workers: number;
  using: number;
  pause: number;
  pause_left: number;
  oldest: number;
  held_back: string;
  groups: number;
  servable: number;
  lost?: number;
  trend?: number[];
  pools?: string[];
  pool?: Pool;
  history?: { finished: number; failures: number; last: string };
}

type Reports = Record<'failed' | 'retried', number>;

interface Pool extends ByState {
  tubes: string[];
  weights?: number[];
  members?: Tube[];
  member_count?: number;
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

interface Group extends ByState {
  name: string;
  oldest: number;
  held_back: string;
  pause?: number;
  pause_left?: number;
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
  name?: string;
  round?: boolean;
  lost_job?: number;
  lost_by?: 'timeout' | 'release';
  lost_for?: number;
  supervisor?: Record<'workers' | 'min' | 'max', number>;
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

interface Answers {
  history: Chart;
  schedules: { schedules: Schedule[] };
  connections: { connections: Connection[]; matched: number; lost?: number };
  tubes: { tubes: Tube[]; matched: number; lost?: number };
  tube: Tube;
  'tube/policy': TubeRules;
  group: Group;
  groups: { groups: Group[] };
}
