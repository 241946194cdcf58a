// Single jobs, and the ways to find them.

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
  outcome?: string;
  reason?: string;
  trace?: string;
  story?: string;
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

interface JobClass extends ByState, Partial<Record<'finished' | 'failed' | 'retried' | 'unreported' | 'dead_lettered' | 'wait_mean' | 'run_mean' | 'run_max', number>> {
  class: string;
}

interface Answers {
  'tube/classes': { classes: JobClass[] | null };
  [path: `${'jobs' | 'finished'}/${number}`]: Job;
  [path: `${'jobs' | 'finished'}/${number}/preview`]: Preview;
}
