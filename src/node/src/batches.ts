// Packs any number of jobs into batch requests.

import { stringify } from "./json.js";
import type { ScheduleOptions } from "./types.js";
import { encode, inQueue, toWire } from "./wire.js";

const MAX_JOBS = 1024;
// Half of the longest line, so that there is always room for the shared fields.
const MAX_BYTES = 256 * 1024;

/** The fields that can differ within a batch, and the arrays that hold them. */
const COLUMNS = [
  ["name", "names"],
  ["after", "after"],
  ["at", "at"],
  ["data", "payloads"],
] as const;

interface Batch {
  shared: string;
  rows: string[][]; // "" for a field that the batch lacks
  bytes: number;
}

function line({ shared, rows }: Batch): string {
  const arrays = COLUMNS.map(([, array], column) =>
    rows[0]?.[column] ? `,"${array}":[${rows.map(row => row[column]).join()}]` : "",
  );
  return `${shared.slice(0, -"}\n".length)}${arrays.join("")}}\n`;
}

function takes(batch: Batch, shared: string, row: string[], bytes: number): boolean {
  const hasRoom = batch.rows.length < MAX_JOBS && batch.bytes + bytes <= MAX_BYTES;
  return hasRoom && batch.shared === shared && row.every((v, i) => !v === !batch.rows[0]?.[i]);
}

/** Yields request lines. Neighbours share one if they differ only in name, time and data. */
export function* batches(
  queue: string,
  jobs: Iterable<ScheduleOptions>,
  options: ScheduleOptions,
): Generator<string> {
  const defaults = inQueue(queue, options);
  let batch: Batch | undefined;
  for (const job of jobs) {
    const fields = toWire(job, { ...defaults });
    fields.data ??= null; // the payloads give the batch its length
    let bytes = 0;
    const row = COLUMNS.map(([field]) => {
      const value = fields[field];
      const text = field === "data" || (value ?? null) !== null ? stringify(value) : "";
      fields[field] = undefined;
      bytes += Buffer.byteLength(text);
      return text;
    });
    const shared = encode("schedule", fields);
    if (batch && !takes(batch, shared, row, bytes)) {
      yield line(batch);
      batch = undefined;
    }
    batch ??= { shared, rows: [], bytes: 0 };
    batch.rows.push(row);
    batch.bytes += bytes;
  }
  if (batch) yield line(batch);
}
