// The jobs that a worker holds, from offer to outcome and across connections.

import { TqdError, mayPass } from "./errors.js";
import { Fifo } from "./fifo.js";
import { Delivery, PLAIN_ACK, type Settlement, isVerdict, requireHandler } from "./job.js";
import { type Context, Keeper, ignore } from "./keeper.js";
import type { Job, Message, WorkOptions } from "./types.js";
import { encode, inQueue, toWire } from "./wire.js";

const DEFAULT_LEASE = 300_000;
const EXTENSIONS_PER_LEASE = 3;
const LONGEST_INTERVAL = 3_600_000;
const MAX_RECEIPTS = 1024;
/** How long a stopping worker waits for the daemon to take its last outcomes. */
const SETTLE_WAIT = 10_000;

interface Held<Data> {
  key: string;
  job: Delivery<Data>;
  receipt: number | undefined; // undefined while this connection has none
  isRunning: boolean;
  isLost: boolean;
  outcome: Settlement | undefined;
}

/**
 * Holds each job until the daemon has confirmed its outcome. A new connection reclaims all that is
 * held and reports the outcomes again. No chain is scheduled twice, since an expiry that is over
 * cannot be reclaimed.
 */
export class Worker<Data> extends Keeper {
  readonly done: Promise<void>;
  readonly #handler: (job: Job<Data>) => unknown;
  readonly #scope: Message;
  readonly #subscription: Message;
  readonly #concurrency: number;
  readonly #held = new Map<string, Held<Data>>();
  readonly #waiting = new Fifo<Held<Data>>();
  readonly #acks: Held<Data>[] = [];
  #running = 0;
  #state: "working" | "stopping" | "ended" = "working";
  #extender: NodeJS.Timeout | undefined;
  #deadline: NodeJS.Timeout | undefined;
  #failure: Error | undefined;
  #end: () => void = ignore;

  constructor(
    context: Context,
    queue: string,
    handler: (job: Job<Data>) => unknown,
    options: Omit<WorkOptions, "signal">,
  ) {
    super(context);
    const { concurrency = 1, prefetch = concurrency, lease = DEFAULT_LEASE, ...owner } = options;
    requireHandler(handler);
    if (!Number.isInteger(concurrency)) throw new TypeError("concurrency must be an integer");
    if (!(concurrency >= 1 && prefetch >= concurrency))
      throw new RangeError("concurrency must be at least 1, and prefetch at least concurrency");
    this.#handler = handler;
    this.#concurrency = concurrency;
    this.#scope = inQueue(queue, owner);
    this.#subscription = toWire({ prefetch, lease }, { ...this.#scope });
    encode("subscribe", this.#subscription); // so that a bad value is thrown to the caller
    this.done = new Promise((resolve, reject) => {
      this.#end = () => (this.#failure ? reject(this.#failure) : resolve());
    });
    this.connect();
  }

  readonly stop = (): void => {
    if (this.#state !== "working") return;
    this.#state = "stopping";
    this.ask("unsubscribe", this.#scope, () => this.#advance());
    this.#advance();
  };

  protected get wantsConnection(): boolean {
    return this.#state !== "ended";
  }

  protected connected(): void {
    if (this.connection) this.connection.keepsAlive = true;
    // With no prefetch, nothing is offered ahead of the reclaims.
    this.#subscribe({ ...this.#subscription, prefetch: 0 });
    for (const held of this.#held.values()) {
      const fields = { ...this.#scope, id: held.job.id, due_us: held.job.dueUs };
      this.ask("reclaim", fields, reply => this.#reclaimed(held, reply));
    }
    if (this.#state === "working") this.#subscribe(this.#subscription);
  }

  protected disconnected(): void {
    this.#acks.length = 0;
    for (const held of this.#held.values()) held.receipt = undefined;
    this.#advance();
  }

  protected unavailable(): void {
    // A worker waits for as long as it takes.
  }

  protected expired(event: Message): void {
    const key = `${event.id as number} ${event.due_us as number}`;
    const receipt = event.receipt as number;
    const known = this.#held.get(key);
    if (known && !known.outcome) {
      // The lease ended, and the job came back here: it must not run beside itself.
      known.receipt = receipt;
      known.isLost = false;
    } else {
      const job = new Delivery<Data>(event);
      const held = { key, job, receipt, isRunning: false, isLost: false, outcome: undefined };
      this.#held.set(key, held);
      this.#waiting.push(held);
    }
    this.#advance();
  }

  #subscribe(fields: Message): void {
    const subscribed = (reply: Message): void => {
      const interval = (reply.lease_us as number) / 1000 / EXTENSIONS_PER_LEASE;
      if (interval)
        this.#extender ??= setInterval(this.#extend, Math.min(interval, LONGEST_INTERVAL));
      this.#advance();
    };
    this.send(encode("subscribe", fields), subscribed, error => {
      if (mayPass(error)) {
        this.connection?.close(error.message);
      } else {
        this.#failure ??= error;
        this.stop();
        this.#advance();
      }
    });
  }

  #reclaimed(held: Held<Data>, reply: Message): void {
    held.receipt = reply.receipt as number | undefined;
    held.isLost = false;
    if (!held.receipt) this.#lose(held);
    else if (held.outcome) this.#settle(held, held.outcome);
    this.#advance();
  }

  #lose(held: Held<Data>): void {
    held.receipt = undefined;
    held.isLost = true;
    if (held.isRunning) held.job.abort();
    else this.#forget(held);
  }

  #forget(held: Held<Data>): void {
    if (this.#held.get(held.key) === held) this.#held.delete(held.key);
  }

  /** Runs after each change: starts what can start, and ends a stopping worker when it can. */
  #advance(): void {
    for (let held; (held = this.#waiting.peek()); this.#waiting.shift()) {
      if (held.isLost) continue;
      if (this.#state !== "working") this.#settle(held, { op: "release", fields: {} });
      else if (held.receipt && this.#running < this.#concurrency) void this.#run(held);
      else break;
    }
    if (this.#state !== "stopping" || this.#running) return;
    if (!this.#held.size && (this.connection?.isIdle ?? true)) this.#finish();
    else this.#deadline ??= setTimeout(this.#finish, SETTLE_WAIT);
  }

  async #run(held: Held<Data>): Promise<void> {
    const { job } = held;
    this.#running++;
    held.isRunning = true;
    let outcome;
    try {
      await Promise.resolve(); // a handler may call back into this worker, as by stopping it
      await job.run(this.#handler);
      outcome = job.success();
    } catch (error) {
      outcome = this.#failed(job, error);
    }
    this.#running--;
    held.isRunning = false;
    this.#settle(held, outcome);
    this.#advance();
  }

  #failed(job: Delivery<Data>, cause: unknown): Settlement {
    if (!isVerdict(cause)) {
      const which = `${JSON.stringify(job.name ?? job.id)} of queue ${JSON.stringify(job.queue)}`;
      this.context.report(new TqdError(`job ${which} failed`, { cause }));
    }
    return job.failure(cause);
  }

  #settle(held: Held<Data>, outcome: Settlement): void {
    held.outcome = outcome;
    if (held.isLost) {
      this.context.report(
        new TqdError(`job ${held.job.id} outlasted its lease, and may run again`),
      );
      this.#forget(held);
    } else if (held.receipt && outcome === PLAIN_ACK) {
      if (this.#acks.push(held) === 1) process.nextTick(this.#sendAcks);
    } else if (held.receipt) {
      this.#report(held, outcome);
    }
  }

  #report(held: Held<Data>, { op, fields }: Settlement): void {
    // A refused chain or `after` leaves the job leased, so it counts as the handler's error.
    const refused = (error: unknown): void => {
      if (fields.then ?? fields.after !== undefined)
        this.#settle(held, this.#failed(held.job, error));
      else this.#settled([held]);
    };
    try {
      const line = encode(op, toWire(fields, { receipt: held.receipt }));
      this.send(line, () => this.#settled([held]), refused);
    } catch (error) {
      refused(error);
    }
  }

  readonly #sendAcks = (): void => {
    while (this.#acks.length) {
      const batch = this.#acks.splice(0, MAX_RECEIPTS);
      this.ask("ack", { receipts: batch.map(held => held.receipt) }, () => this.#settled(batch));
    }
  };

  #settled(batch: Held<Data>[]): void {
    for (const held of batch) this.#forget(held);
    this.#advance();
  }

  readonly #extend = (): void => {
    for (const held of this.#held.values()) {
      const { receipt } = held;
      if (!receipt || held.outcome) continue;
      this.ask("extend", { receipt }, reply => {
        if (reply.extended === 0 && held.receipt === receipt && !held.outcome) this.#lose(held);
        this.#advance();
      });
    }
  };

  readonly #finish = (): void => {
    this.#state = "ended";
    clearInterval(this.#extender);
    clearTimeout(this.#deadline);
    this.connection?.close("the worker has stopped");
    if (this.#held.size) {
      const count = this.#held.size;
      this.context.report(new TqdError(`stopped with ${count} jobs unconfirmed: they may rerun`));
    }
    this.#end();
  };
}
