// Connection timers, which are set again on each new connection.

import { types } from "node:util";
import type { Waiter } from "./connection.js";
import { type Refused, TqdError, Unavailable, mayPass } from "./errors.js";
import { parse, stringify } from "./json.js";
import { Keeper, ignore } from "./keeper.js";
import type { Expiry, Message, Timer, TimerOptions, When } from "./types.js";
import { Expired, encode, toWire } from "./wire.js";

interface State {
  callback: (expiry: Expiry<never>) => unknown;
  fields: Message; // what is left of the schedule
  key: unknown; // its name, or else something unique
  id?: number; // on the current connection
  dueUs?: number; // the next deadline, once the daemon has given one
  everyUs: number;
  isCancelled: boolean;
  isBusy: boolean;
  heldBack?: Message;
}

function request({ fields, dueUs }: State): string {
  if (dueUs === undefined || fields.cron) return encode("schedule", fields);
  // The deadline includes the jitter.
  return encode("schedule", { ...fields, after: null, jitter: null, at: dueUs / 1e6 });
}

export class Timers extends Keeper {
  readonly #live = new Map<unknown, State>();
  readonly #unconfirmed = new Map<State, Waiter>();
  readonly #byId = new Map<number, State>();

  async add<Data>(
    callback: (expiry: Expiry<Data>) => unknown,
    options: TimerOptions<Data>,
  ): Promise<Timer> {
    if (typeof callback !== "function") throw new TypeError("the callback must be a function");
    if ("queue" in options) throw new TypeError("a timer has no queue; use schedule and work");
    const fields = parse(stringify(toWire(options))) as Message; // a checked copy
    const key = fields.name ?? fields;
    const state = { callback, fields, key, everyUs: 0, isCancelled: false, isBusy: false };
    await new Promise((resolve, reject) => {
      this.#unconfirmed.set(state, { resolve, reject });
      if (this.connection) this.#arm(state);
      else this.connect();
    });
    return { cancel: () => this.#cancel(state), reschedule: when => this.#move(state, when) };
  }

  close(): void {
    for (const state of this.#live.values()) state.isCancelled = true;
    this.#live.clear();
    this.#failUnconfirmed(new Unavailable("the client was closed"));
    this.connection?.close("the client was closed");
  }

  protected get wantsConnection(): boolean {
    return this.#live.size + this.#unconfirmed.size > 0;
  }

  protected connected(): void {
    for (const state of new Set([...this.#live.values(), ...this.#unconfirmed.keys()]))
      this.#arm(state);
  }

  protected disconnected(): void {
    for (const state of this.#byId.values()) state.id = undefined;
    this.#byId.clear();
  }

  protected unavailable(error: Unavailable): void {
    if (!this.context.endpoint.isExpected) this.#failUnconfirmed(error);
  }

  protected expired(event: Message): void {
    const state = this.#byId.get(event.id as number);
    if (!state) return;
    const { fields } = state;
    state.dueUs = (event.due_us as number) + state.everyUs;
    if (typeof fields.count === "number") fields.count--;
    if (event.last || !(fields.every || fields.cron)) this.#drop(state);
    // Expiries that come during a slow callback become one, as they do for a slow reader.
    if (state.heldBack)
      event.missed = Number(event.missed ?? 0) + Number(state.heldBack.missed ?? 0) + 1;
    state.heldBack = event;
    if (!state.isBusy) void this.#callBack(state);
  }

  async #callBack(state: State): Promise<void> {
    state.isBusy = true;
    for (let event; (event = state.heldBack) && !state.isCancelled;) {
      state.heldBack = undefined;
      try {
        const result = state.callback(new Expired(event));
        if (types.isPromise(result)) await result;
      } catch (cause) {
        this.context.report(new TqdError("a timer's callback failed", { cause }));
      }
    }
    state.isBusy = false;
  }

  #arm(state: State): void {
    this.send(
      request(state),
      reply => this.#armed(state, reply),
      error => this.#refused(state, error),
    );
  }

  #armed(state: State, reply: Message): void {
    const replaced = this.#live.get(state.key);
    if (replaced && replaced !== state) {
      replaced.isCancelled = true;
      this.#drop(replaced);
    }
    state.id = reply.id as number;
    state.dueUs = reply.due_us as number;
    this.#live.set(state.key, state);
    this.#byId.set(state.id, state);
    if (this.connection) this.connection.keepsAlive = true;
    if (state.isCancelled) this.#cancel(state);
    else if (state.fields.every && !state.everyUs) this.#lookUp(state, () => this.#confirm(state));
    else this.#confirm(state);
  }

  #confirm(state: State): void {
    this.#unconfirmed.get(state)?.resolve({});
    this.#unconfirmed.delete(state);
  }

  #refused(state: State, error: Refused): void {
    const creator = this.#unconfirmed.get(state);
    if (!creator && mayPass(error)) {
      this.connection?.close(error.message);
      return;
    }
    if (creator) creator.reject(error);
    else this.context.report(new TqdError("a timer ended while tqd was away", { cause: error }));
    this.#unconfirmed.delete(state);
    this.#drop(state);
  }

  #failUnconfirmed(error: Error): void {
    for (const [state, creator] of this.#unconfirmed) {
      creator.reject(error);
      this.#drop(state);
    }
    this.#unconfirmed.clear();
  }

  /** Only the daemon reads times, so it is asked what it made of them. */
  #lookUp(state: State, then: () => void): void {
    this.ask("list", { id: state.id, data: false }, reply => {
      for (const entry of (reply.timers ?? []) as Message[]) {
        state.dueUs = entry.due_us as number;
        state.everyUs = (entry.every_us ?? 0) as number;
      }
      then();
    });
  }

  #cancel(state: State): void {
    state.isCancelled = true;
    if (state.id) this.ask("cancel", { id: state.id });
    this.#drop(state);
  }

  async #move(state: State, when: When): Promise<boolean> {
    const { connection } = this;
    if (this.#live.get(state.key) !== state) return false;
    if (!connection || !state.id) throw new Unavailable("the connection to tqd is lost");
    const line = encode("reschedule", toWire(when, { id: state.id }));
    const reply = new Promise<Message>((resolve, reject) => {
      connection.send({ line, resolve, reject });
    });
    this.#lookUp(state, ignore);
    return (await reply).rescheduled === 1;
  }

  #drop(state: State): void {
    if (state.id) this.#byId.delete(state.id);
    state.id = undefined;
    if (this.#live.get(state.key) === state) this.#live.delete(state.key);
    if (this.connection) this.connection.keepsAlive = this.#live.size > 0;
  }
}
