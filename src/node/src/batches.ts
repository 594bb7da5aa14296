// Packs any number of jobs into batch requests.

import { stringify } from "./json.js";
import type { Message, ScheduleOptions } from "./types.js";
import { encode, inQueue } from "./wire.js";

const MAX_JOBS = 1024;
// Half of the longest line, so that there is always room for the shared fields.
const MAX_BYTES = 256 * 1024;

/** The fields that can differ within a batch, and the arrays that hold them. */
const COLUMNS = ["name", "after", "at", "data"];
const ARRAYS = ["names", "after", "at", "payloads"];

interface Batch {
  head: string;
  rows: string[][]; // in the order of COLUMNS, with "" for a field that the batch lacks
  bytes: number;
}

/** The start of a request, with the fields that its jobs share. */
function headOf(fields: Message): string {
  const shared = { ...fields };
  for (const column of COLUMNS) shared[column] = undefined;
  return encode("schedule", shared).slice(0, -"}\n".length);
}

function rowOf(fields: Message, defaults: string[]): string[] {
  return COLUMNS.map((column, i) => {
    const value = fields[column];
    const fallback = defaults[i];
    if (value === undefined && fallback !== undefined) return fallback;
    // Each job has a payload, if only null, as these give the batch its length.
    return (value ?? null) === null && column !== "data" ? "" : stringify(value ?? null);
  });
}

function line({ head, rows }: Batch): string {
  const arrays = ARRAYS.map((array, i) =>
    rows[0]?.[i] ? `,"${array}":[${rows.map(row => row[i]).join()}]` : "",
  );
  return `${head}${arrays.join("")}}\n`;
}

function takes(batch: Batch, head: string, row: string[], bytes: number): boolean {
  const hasRoom = batch.rows.length < MAX_JOBS && batch.bytes + bytes <= MAX_BYTES;
  return hasRoom && batch.head === head && row.every((text, i) => !text === !batch.rows[0]?.[i]);
}

/** Yields request lines. Neighbours share one if they differ only in name, time and data. */
export function* batches(
  queue: string,
  jobs: Iterable<ScheduleOptions>,
  options: ScheduleOptions,
): Generator<string> {
  const defaults = inQueue(queue, options);
  const defaultHead = headOf(defaults);
  const defaultRow = rowOf(defaults, []);
  let batch: Batch | undefined;
  for (const job of jobs) {
    const fields = inQueue(queue, job);
    const isUsual = Object.keys(fields).every(
      field => field === "queue" || COLUMNS.includes(field),
    );
    const head = isUsual ? defaultHead : headOf({ ...defaults, ...fields });
    const row = rowOf(fields, defaultRow);
    const bytes = Buffer.byteLength(row.join());
    if (batch && !takes(batch, head, row, bytes)) {
      yield line(batch);
      batch = undefined;
    }
    batch ??= { head, rows: [], bytes: 0 };
    batch.rows.push(row);
    batch.bytes += bytes;
  }
  if (batch) yield line(batch);
}
