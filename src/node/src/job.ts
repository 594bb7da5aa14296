// A job as its handler sees it, and the request that reports how the handler ended.

import { inspect, types } from "node:util";
import { GiveUp, Later, Retry } from "./errors.js";
import { parse, stringify } from "./json.js";
import type { Job, Message, ScheduleOptions } from "./types.js";
import { Expired, inQueue } from "./wire.js";

// The daemon keeps less than this of a text, but would refuse a line of any length.
const MAX_TEXT = 4096;
// It keeps the end of a result, and a stack has its message first: so cut that here.
const MAX_STACK_BYTES = 4000;

/** A request without its receipt, in JavaScript's spelling. */
export interface Settlement {
  op: "ack" | "retry" | "fail" | "release";
  fields: { after?: unknown; then?: Message[]; reason?: string; result?: string };
}

export const PLAIN_ACK: Settlement = { op: "ack", fields: {} };

const NO_GENERATOR = "a handler must not be a generator, whose body would never run";

/** Refuses one whose return would not mean that its job is done. */
export function requireHandler(handler: unknown): void {
  if (typeof handler !== "function") throw new TypeError("the handler must be a function");
  if (handler.length > 1)
    throw new TypeError("a handler takes only the job: it returns a promise, and gets no callback");
  if (types.isGeneratorFunction(handler)) throw new TypeError(NO_GENERATOR);
}

/** Whether a handler has chosen its job's outcome with this. */
export function isVerdict(value: unknown): value is GiveUp | Retry | Later {
  return value instanceof GiveUp || value instanceof Retry || value instanceof Later;
}

/** Passing through UTF-8 also replaces lone surrogates, which the daemon refuses. */
function head(text: string, bytes: number): string {
  return Buffer.from(text.slice(0, bytes)).toString("utf8", 0, bytes);
}

export class Delivery<Data> extends Expired<Data> implements Job<Data> {
  readonly queue: string;
  readonly attempt: number;
  result?: string;
  #chained: Message[] | undefined;
  #hasEnded = false;
  #lease: AbortController | undefined; // made on demand, as it is slow to make

  constructor(event: Message) {
    super(event);
    this.queue = event.queue as string;
    this.attempt = event.attempt as number;
  }

  get signal(): AbortSignal {
    return (this.#lease ??= new AbortController()).signal;
  }

  chain(queue: string, options: ScheduleOptions): void {
    if (this.#hasEnded)
      throw new Error("chain was called after the handler had ended; is an await missing?");
    const checkedCopy = parse(stringify(inQueue(queue, options))) as Message;
    (this.#chained ??= []).push(checkedCopy);
  }

  abort(): void {
    (this.#lease ??= new AbortController()).abort(new Error("the job's lease has ended"));
  }

  /** Runs the handler, and throws unless it has done its work. */
  async run(handler: (job: Job<Data>) => unknown): Promise<void> {
    try {
      const returned = await handler(this);
      if (isVerdict(returned)) throw returned;
      if (types.isGeneratorObject(returned)) throw new TypeError(NO_GENERATOR);
    } finally {
      this.#hasEnded = true;
    }
  }

  success(): Settlement {
    const fields = { result: this.#resultText(), then: this.#chained };
    return fields.result === undefined && !fields.then ? PLAIN_ACK : { op: "ack", fields };
  }

  failure(error: unknown): Settlement {
    if (error instanceof Later) return { op: "release", fields: { after: error.after } };
    const isMeant = error instanceof GiveUp || error instanceof Retry;
    const summary = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
    const fields = {
      reason: head(isMeant ? error.message || error.name : summary, MAX_TEXT),
      result: this.#resultText() ?? head(inspect(error), MAX_STACK_BYTES),
      after: error instanceof Retry ? error.after : undefined,
    };
    return { op: error instanceof GiveUp ? "fail" : "retry", fields };
  }

  #resultText(): string | undefined {
    const result: unknown = this.result;
    if (result === undefined) return undefined;
    const text = typeof result === "string" ? result : inspect(result);
    return Buffer.from(text.slice(-MAX_TEXT)).toString();
  }
}
