import { batches } from "./batches.js";
import { Reader } from "./connection.js";
import { Endpoint } from "./endpoint.js";
import { Refused, Unavailable, refusal } from "./errors.js";
import { type Context, ignore } from "./keeper.js";
import { Requester } from "./requester.js";
import { onStop, requireSignal } from "./signals.js";
import { Timers } from "./timers.js";
import type * as t from "./types.js";
import { encode, fromWire, inQueue, requireOptions, toDate, toWire } from "./wire.js";
import { Worker } from "./worker.js";

const DEFAULT_TIMEOUT = 60_000;
const PAGE = 1000;

function printError(error: Error): void {
  console.error("tqd: %s", error.message, ...("cause" in error ? [error.cause] : []));
}

/** A misspelt `socket` would otherwise send the jobs to another daemon. */
function clientOptions(options: t.ClientOptions | string) {
  const given = typeof options === "string" ? { socket: options } : options;
  const { socket, timeout = DEFAULT_TIMEOUT, onError = printError, ...others } = given;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`unknown option "${unknown}": use socket, timeout or onError`);
  if (typeof timeout !== "number" || !(timeout >= 0))
    throw new TypeError("timeout must be a number of milliseconds");
  return { socket, timeout, onError };
}

/**
 * It connects when it first needs to, and again after a loss. Like `setTimeout`, a pending
 * request, timer or worker keeps the process alive; an idle client does not.
 */
export class Client {
  readonly #context: Context;
  readonly #requester: Requester;
  readonly #timers: Timers;
  readonly #workers = new Set<{ stop: () => void; done: Promise<void> }>();

  constructor(options: t.ClientOptions | string = {}) {
    const { socket, timeout, onError } = clientOptions(options);
    // Apart from the caller, whose state may be half changed.
    const report = (error: Error): void => queueMicrotask(() => onError(error));
    this.#context = { endpoint: new Endpoint(socket), report };
    this.#requester = new Requester(this.#context.endpoint, timeout);
    this.#timers = new Timers(this.#context);
  }

  /** Schedules a job. One of `after`, `at`, `every` and `cron` says when. */
  async schedule(queue: string, options: t.ScheduleOptions): Promise<t.Scheduled> {
    return fromWire(await this.request("schedule", inQueue(queue, options))) as t.Scheduled;
  }

  /** Schedules in batches, and gives the ids. `options` are the defaults for each job. */
  async scheduleMany(
    queue: string,
    jobs: Iterable<t.ScheduleOptions>,
    options: t.ScheduleOptions = {},
  ): Promise<number[]> {
    const scheduled: number[] = [];
    // The next batch is packed while one is out, but sent only after its reply. So whatever goes
    // wrong, the jobs that are confirmed are the leading ones.
    let inFlight: Promise<unknown> | undefined;
    try {
      try {
        for (const line of batches(queue, jobs, options)) {
          await inFlight;
          // What the socket's buffer has no room for could not go out during the packing.
          await new Promise<void>(written => {
            const reply = this.#requester.request(line, written);
            inFlight = reply.then(({ ids }) => scheduled.push(...(ids as number[])));
            inFlight.then(() => written(), written);
          });
        }
      } finally {
        await inFlight;
      }
    } catch (error) {
      throw Object.assign(error as Error, { scheduled });
    }
    return scheduled;
  }

  /** Ends the chosen jobs. Workers may still be running `inFlight` of them. */
  async cancel(
    queue: string,
    which: t.Some & { prefix?: string; all?: true },
  ): Promise<{ cancelled: number; inFlight: number }> {
    const reply = await this.request("cancel", inQueue(queue, which));
    return { cancelled: reply.cancelled as number, inFlight: (reply.in_flight ?? 0) as number };
  }

  /** Moves the next expiry of the chosen jobs, and gives their number. */
  async reschedule(queue: string, options: t.Some & t.When): Promise<number> {
    return (await this.request("reschedule", inQueue(queue, options))).rescheduled as number;
  }

  /** Runs a job now, and tells whether there was one. A repeating job keeps its schedule. */
  async trigger(queue: string, which: t.One): Promise<boolean> {
    return (await this.request("trigger", inQueue(queue, which))).triggered === 1;
  }

  /** Changes the settings that are named, and gives all of the queue's settings. */
  async configure(queue: string, options: t.ConfigureOptions = {}): Promise<t.Settings> {
    return fromWire(await this.request("configure", inQueue(queue, options))) as t.Settings;
  }

  /** Iterates, in no order, over a queue's timers, or over all that the caller may see. */
  async *list<Data = unknown>(
    queue?: string,
    options: t.ListOptions = {},
  ): AsyncGenerator<t.Entry<Data>, void> {
    const fields = queue === undefined ? toWire(options, { all: true }) : inQueue(queue, options);
    for await (const raw of this.#pages("list", fields, "timers"))
      yield Object.assign(fromWire(raw) as t.Entry<Data>, { raw });
  }

  /** Iterates over the runs that a queue remembers, newest first. */
  async *history(
    queue: string,
    options: t.One & { outcome?: t.Outcome } = {},
  ): AsyncGenerator<t.Run, void> {
    const fields = inQueue(queue, options);
    for await (const raw of this.#pages("history", fields, "runs")) yield fromWire(raw) as t.Run;
  }

  /** Iterates over what happens in a queue once the loop has begun, and takes nothing from it. */
  async *observe<Data = unknown>(
    queue: string,
    { signal, ...owner }: t.Owner & { signal?: AbortSignal } = {},
  ): AsyncGenerator<t.Observation<Data>, void> {
    requireSignal(signal);
    const line = encode("observe", inQueue(queue, owner));
    const socket = await this.#context.endpoint.connect(true);
    const undo = signal ? onStop(signal, () => socket.destroy()) : ignore;
    const reader = new Reader();
    try {
      socket.write(line);
      for await (const chunk of socket) {
        for (const message of reader.read(chunk as string)) {
          if (message.ok === false) throw refusal(message);
          if (message.event === "observed") yield fromWire(message) as t.Observation<Data>;
        }
      }
    } catch (error) {
      if (error instanceof Refused) throw error;
    } finally {
      undo();
    }
    if (!signal?.aborted) throw new Unavailable("lost the connection to tqd");
  }

  /** Recreates a job from an entry of `list`. With `dryRun`, it is only checked. */
  async restore(
    entry: { raw: t.Message },
    options: { ifExists?: "replace" | "keep"; dryRun?: boolean } = {},
  ): Promise<Partial<t.Scheduled>> {
    const reply = await this.request("restore", toWire(options, { ...entry.raw }));
    return fromWire(reply) as Partial<t.Scheduled>;
  }

  /** Gives the next expiries of a calendar schedule, after `from` or now. */
  async preview(
    cron: string,
    options: { tz?: string; from?: t.Instant; count?: number } = {},
  ): Promise<Date[]> {
    const reply = await this.request("preview", toWire(options, { cron }));
    return (reply.times_us as number[]).map(toDate);
  }

  /** Gives the figures of the daemon and of its queues. */
  async stats(): Promise<t.Stats> {
    return fromWire(await this.request("stats")) as t.Stats;
  }

  /** Resolves if the daemon answers. */
  async ping(): Promise<void> {
    await this.request("ping");
  }

  /** Sends any request that needs no connection of its own, in the protocol's own terms. */
  async request(op: string, fields: t.Message = {}): Promise<t.Message> {
    return await this.#requester.request(encode(op, fields));
  }

  /** Calls back at each expiry, for as long as this client lives. It replaces its namesake. */
  timer<Data = unknown>(
    callback: (expiry: t.Expiry<Data>) => unknown,
    options: t.TimerOptions<Data>,
  ): Promise<t.Timer> {
    return this.#timers.add(callback, options);
  }

  /**
   * Runs `handler` for each job, which is acknowledged if that succeeds and retried if it throws.
   * Resolves when the worker has been stopped and its running jobs have ended.
   */
  async work<Data = unknown>(
    queue: string,
    handler: (job: t.Job<Data>) => unknown,
    options: t.WorkOptions = {},
  ): Promise<void> {
    requireOptions(options);
    const { signal, ...others }: t.WorkOptions = options;
    requireSignal(signal);
    const worker = new Worker(this.#context, queue, handler, others);
    const undo = onStop(signal, worker.stop);
    this.#workers.add(worker);
    try {
      await worker.done;
    } finally {
      this.#workers.delete(worker);
      undo();
    }
  }

  /** Ends the timers, stops the workers, and waits for their jobs and for all replies. */
  async close(): Promise<void> {
    this.#timers.close();
    const workers = [...this.#workers];
    for (const worker of workers) worker.stop();
    await Promise.allSettled(workers.map(worker => worker.done));
    await this.#requester.close();
  }

  async *#pages(op: string, fields: t.Message, key: string): AsyncGenerator<t.Message> {
    let cursor: unknown;
    do {
      const reply = await this.request(op, { limit: PAGE, ...fields, cursor });
      yield* reply[key] as t.Message[];
      cursor = reply.cursor;
    } while (cursor);
  }
}
