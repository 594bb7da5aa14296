// The public types. tqd-protocol(7) gives the meaning of each field, in snake_case.

/** Milliseconds, or a text that the daemon reads, such as "15min". */
export type Duration = number | string;
/** A Date, milliseconds since the epoch, or a text that the daemon reads. */
export type Instant = Date | number | string;
/** A request, reply or event as the protocol has it. */
export type Message = Record<string, unknown>;
export type State = "pending" | "ready" | "leased" | "failed" | "done";
export type Outcome = "acked" | "retried" | "failed" | "lapsed" | "skipped";

export interface ClientOptions {
  /** Default: $TQD_SOCKET, or else /run/tqd.sock. */
  socket?: string | undefined;
  /** Milliseconds without a reply after which requests fail. Default 60,000; 0 is no limit. */
  timeout?: number | undefined;
  /** Hears of failed handlers and callbacks, and of lost connections. Default: console.error. */
  onError?: ((error: Error) => void) | undefined;
}

/** Whose queue is meant, if not the caller's own. */
export interface Owner {
  uid?: number | undefined;
  gid?: number | undefined;
}

export interface When {
  after?: Duration | undefined;
  at?: Instant | undefined;
  tz?: string | undefined;
}

export interface TimerOptions<Data = unknown> extends When {
  every?: Duration | undefined;
  cron?: string | undefined;
  name?: string | undefined;
  data?: Data | undefined;
  count?: number | undefined;
  until?: Instant | undefined;
  slack?: Duration | undefined;
  jitter?: Duration | undefined;
}

export interface ScheduleOptions<Data = unknown> extends TimerOptions<Data>, Owner {
  ifExists?: "replace" | "keep" | undefined;
  unique?: Duration | undefined;
  durable?: boolean | undefined;
  maxAttempts?: number | undefined;
  maxLate?: Duration | undefined;
}

export interface One extends Owner {
  name?: string | undefined;
  id?: number | undefined;
}

export interface Some extends One {
  names?: readonly string[] | undefined;
  ids?: readonly number[] | undefined;
  state?: "failed" | undefined;
}

export interface ListOptions extends One {
  prefix?: string | undefined;
  state?: State | undefined;
  failing?: boolean | undefined;
  data?: boolean | undefined;
}

export interface ConfigureOptions extends Owner {
  paused?: boolean | undefined;
  concurrency?: number | undefined;
  rate?: number | undefined;
  per?: Duration | undefined;
  maxAttempts?: number | undefined;
  backoff?: Duration | undefined;
  maxBackoff?: Duration | undefined;
  history?: number | undefined;
  reset?: boolean | undefined;
}

export interface WorkOptions extends Owner {
  /** How many jobs run at once. Default 1. */
  concurrency?: number | undefined;
  /** How many jobs are held, running or not. Default: `concurrency`. */
  prefetch?: number | undefined;
  /** How long this process may be unresponsive before its jobs go to another. Default 5 min. */
  lease?: Duration | undefined;
  /** Stops the worker gracefully. Without it, SIGINT and SIGTERM do. */
  signal?: AbortSignal | undefined;
}

export interface Scheduled {
  id: number;
  due: Date;
  kept?: true;
  updated?: true;
  replaced?: true;
}

export interface Expiry<Data = unknown> {
  readonly id: number;
  readonly name?: string;
  /** null if there is none. */
  readonly data: Data;
  readonly due: Date;
  /** The deadline in microseconds. With `id`, it identifies an expiry across deliveries. */
  readonly dueUs: number;
  readonly fired: Date;
  readonly missed: number;
  readonly last: boolean;
}

export interface Job<Data = unknown> extends Expiry<Data> {
  readonly queue: string;
  readonly attempt: number;
  /** Aborted when this worker's lease has ended, so that the job may be running elsewhere. */
  readonly signal: AbortSignal;
  /** Set this to leave a text in the queue's history. */
  result?: string;
  /** Like `schedule`, but in one commit with this job's success, and not otherwise. */
  chain(queue: string, options: ScheduleOptions): void;
}

export interface Timer {
  /** Ends the timer. No callback begins after this. */
  cancel(): void;
  /** Moves the next expiry, and tells whether there was one. */
  reschedule(when: When): Promise<boolean>;
}

/** In this and the other replies, a length of time is in milliseconds. */
export interface Entry<Data = unknown> extends Owner {
  id: number;
  state: State;
  due: Date;
  clock: "elapsed" | "wall";
  queue: string;
  name?: string;
  data?: Data;
  creator?: number;
  durable: boolean;
  cron?: string;
  tz?: string;
  every?: number;
  count?: number;
  until?: Date;
  slack?: number;
  jitter?: number;
  jitterOffset?: number;
  maxLate?: number;
  maxAttempts?: number;
  unique?: number;
  attempts?: number;
  missed?: number;
  failing?: number;
  reason?: string;
  owed?: Date;
  next?: Date;
  started?: Date;
  lastRun?: Date;
  lastOutcome?: Outcome;
  last?: true;
  replaced?: true;
  /** The entry as it came, which is what `restore` needs. */
  raw: Message;
}

export interface Run {
  id: number;
  name?: string;
  outcome: Outcome;
  attempt: number;
  due: Date;
  started: Date;
  ended: Date;
  reason?: string;
  result?: string;
}

export interface Observation<Data = unknown> extends Owner {
  what: Outcome | "expired" | "offered" | "released" | "dropped";
  queue: string;
  id?: number;
  name?: string;
  data?: Data;
  due?: Date;
  at?: Date;
  attempt?: number;
  reason?: string;
  dropped?: number;
}

export interface Settings {
  paused: boolean;
  concurrency: number;
  rate: number;
  per: number;
  maxAttempts: number;
  backoff: number;
  maxBackoff: number;
  history: number;
}

export interface QueueStats extends Owner, Record<Exclude<State, "done">, number> {
  queue: string;
  timers: number;
  failing: number;
  subscribers: number;
  oldestReady?: number;
  paused?: true;
  settings?: Settings;
}

export interface Stats {
  version: string;
  protocol: number;
  uptime: number;
  timers: number;
  connections: number;
  requests: number;
  refused: number;
  scheduled: number;
  rescheduled: number;
  cancelled: number;
  expired: number;
  missed: number;
  skipped: number;
  acked: number;
  retried: number;
  failed: number;
  storage: "ok" | "full" | "failing";
  memory: Record<"used" | "limit" | "userUsed" | "userLimit", number>;
  lateness: Record<"count" | "sum" | "p50" | "p90" | "p99" | "p999" | "max", number> & {
    buckets: number[];
  };
  queues: QueueStats[];
}
