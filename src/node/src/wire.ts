// JavaScript's spelling and units (camelCase, Date, milliseconds) to the protocol's, and back.

import { types } from "node:util";
import { members, stringify } from "./json.js";
import type { Expiry, Message } from "./types.js";

const words = (text: string): Set<string> => new Set(text.split(" "));

const DURATIONS = words("after every slack jitter unique maxLate lease per backoff maxBackoff");
const INSTANTS = words("at until from due fired owed next started ended lastRun");

function timeToWire(option: string, value: number | Date): number | string {
  if (!Number.isFinite(Number(value))) throw new TypeError(`${option} is ${String(value)}`);
  if (INSTANTS.has(option)) return Number(value) / 1000;
  if (typeof value !== "number") throw new TypeError(`${option} takes a duration, not a Date`);
  return `${Math.ceil(value * 1000)}us`;
}

/** A promise, a Map or a Date has no keys, and would pass for a job without a name or data. */
export function requireOptions(options: unknown): asserts options is Message {
  const kind = Object.prototype.toString.call(options);
  if (kind !== "[object Object]")
    throw new TypeError(`options must be an object, not ${kind.slice("[object ".length, -1)}`);
}

/** Unknown options pass through, for the daemon to refuse by name. */
export function toWire(options: unknown, fields: Message = {}): Message {
  requireOptions(options);
  for (const option of Object.keys(options)) {
    let value = options[option];
    if (value === undefined) continue;
    if (DURATIONS.has(option) || INSTANTS.has(option)) {
      if (typeof value === "number" || types.isDate(value)) value = timeToWire(option, value);
    }
    const field = /[A-Z]/.test(option) ? option.replace(/[A-Z]/g, "_$&").toLowerCase() : option;
    fields[field] = value;
  }
  return fields;
}

/** Without a queue, a request would concern the timers of the connection that carries it. */
export function inQueue(queue: string, options: object): Message {
  if (typeof queue !== "string") throw new TypeError("the queue must be a string");
  const fields = toWire(options);
  if ((fields.queue ?? queue) !== queue) throw new TypeError("options cannot name another queue");
  fields.queue = queue;
  return fields;
}

export function encode(op: string, fields: Message): string {
  return `{${members(fields, `"op":${stringify(op)}`)}}\n`;
}

export function toDate(microseconds: unknown): Date {
  return new Date(Math.floor((microseconds as number) / 1000));
}

function valueFromWire(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(valueFromWire);
  return typeof value === "object" && value ? fromWire(value as Message) : value;
}

const camelCase = new Map<string, string>();

export function fromWire(message: Message): unknown {
  const result: Message = {};
  for (const field of Object.keys(message)) {
    if (field === "ok" || field === "event") continue;
    let name = camelCase.get(field);
    if (name === undefined) {
      name = field.replace(/_us$/, "").replace(/_./g, pair => pair.slice(1).toUpperCase());
      camelCase.set(field, name);
    }
    const value = message[field];
    if (!field.endsWith("_us")) result[name] = field === "data" ? value : valueFromWire(value);
    else result[name] = INSTANTS.has(name) ? toDate(value) : (value as number) / 1000;
  }
  return result;
}

export class Expired<Data> implements Expiry<Data> {
  readonly id: number;
  readonly name: string | undefined;
  readonly data: Data;
  readonly due: Date;
  readonly dueUs: number;
  readonly fired: Date;
  readonly missed: number;
  readonly last: boolean;

  constructor(event: Message) {
    this.id = event.id as number;
    this.name = event.name as string | undefined;
    this.data = (event.data ?? null) as Data;
    this.dueUs = event.due_us as number;
    this.due = toDate(event.due_us);
    this.fired = toDate(event.fired_us);
    this.missed = (event.missed ?? 0) as number;
    this.last = event.last === true;
  }
}
