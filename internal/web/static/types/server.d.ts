// The server as a whole, and its cluster.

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
  missing: string[];
}

interface Member {
  name: string;
  address: string;
  self: boolean;
  missing: boolean;
  heard: number | null;
  note: string;
  role: string;
  leader: string;
  lag: number | null;
  version: string;
  level: number;
  disk_free: number | null;
  disk_capacity: number;
}

interface Finding {
  kind: string;
  problem: string;
  remedy: string;
  tube?: string;
  node?: string;
  job?: number;
  connection?: number;
  more?: number;
}

interface Answers {
  overview: Server;
  nodes: { nodes: Member[]; level: number };
  findings: { findings: Finding[] | null };
}
