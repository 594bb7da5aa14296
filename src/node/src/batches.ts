// Packs any number of jobs into batch requests.

import { stringifyToKeep } from "./json.js";
import type { Message, ScheduleOptions } from "./types.js";
import { encode, inQueue } from "./wire.js";

const MAX_JOBS = 1024;
// Half of the longest line, so that there is always room for the shared fields.
const MAX_BYTES = 256 * 1024;

/** The fields that can differ within a batch, and the arrays that hold them. */
const COLUMNS = ["name", "after", "at", "data"];
const ARRAYS = ["names", "after", "at", "payloads"];

/** The start of a request, with the fields that its jobs share. */
function headOf(fields: Message): string {
  const shared = { ...fields };
  for (const column of COLUMNS) shared[column] = undefined;
  return encode("schedule", shared).slice(0, -"}\n".length);
}

/** A job's JSON for each of COLUMNS, with "" for a field that it lacks. */
type Row = string[];

function cell(fields: Message, column: string, fallback: string): string {
  const value = fields[column];
  if (value === undefined) return fallback;
  return value === null && column !== "data" ? "" : stringifyToKeep(value);
}

function rowOf(fields: Message, defaults: Row): Row {
  return COLUMNS.map((column, i) => cell(fields, column, defaults[i] ?? ""));
}

class Batch {
  #count = 0;
  #bytes = 0;
  readonly #columns: (string[] | undefined)[];

  constructor(
    readonly head: string,
    first: Row,
  ) {
    this.#columns = first.map(text => (text ? [] : undefined));
  }

  takes(head: string, row: Row, bytes: number): boolean {
    const hasRoom = this.#count < MAX_JOBS && this.#bytes + bytes <= MAX_BYTES;
    return hasRoom && this.head === head && row.every((text, i) => !text === !this.#columns[i]);
  }

  add(row: Row, bytes: number): void {
    row.forEach((text, i) => this.#columns[i]?.push(text));
    this.#count++;
    this.#bytes += bytes;
  }

  line(): string {
    const arrays = ARRAYS.map((array, i) => {
      const column = this.#columns[i];
      return column ? `,"${array}":[${column.join()}]` : "";
    });
    return `${this.head}${arrays.join("")}}\n`;
  }
}

/** Yields request lines. Neighbours share one if they differ only in name, time and data. */
export function* batches(
  queue: string,
  jobs: Iterable<ScheduleOptions>,
  options: ScheduleOptions,
): Generator<string> {
  const defaults = inQueue(queue, options);
  const defaultHead = headOf(defaults);
  // Each job has a payload, if only null, as these give the batch its length.
  const defaultRow = rowOf(defaults, ["", "", "", "null"]);
  let batch: Batch | undefined;
  for (const job of jobs) {
    const fields = inQueue(queue, job);
    const isUsual = Object.keys(fields).every(
      field => field === "queue" || COLUMNS.includes(field),
    );
    const head = isUsual ? defaultHead : headOf({ ...defaults, ...fields });
    const row = rowOf(fields, defaultRow);
    let bytes = row.length;
    for (const text of row) if (text) bytes += Buffer.byteLength(text);
    if (batch && !batch.takes(head, row, bytes)) {
      yield batch.line();
      batch = undefined;
    }
    (batch ??= new Batch(head, row)).add(row, bytes);
  }
  if (batch) yield batch.line();
}
