// The loads of the Node benchmarks, for any job queue. An adapter is one empty queue, with:
//
//   add(data, due)   schedules a job for a Date, and resolves when that is confirmed
//   addBulk(datas)   schedules jobs that are due at once, in the system's fastest way
//   work(handler)    calls handler(data) for each job; gives a function that stops the worker and
//                    resolves when its acknowledgements are confirmed
//   count()          how many jobs the server holds (optional; it is checked if it is there)
//   close()

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

const PAYLOAD_BYTES = 200;
const HOUR = 3_600_000;

function payload(number) {
  const padding = PAYLOAD_BYTES - JSON.stringify({ number, text: "" }).length;
  return { number, text: "x".repeat(padding) };
}

const payloads = count => Array.from({ length: count }, (_, number) => payload(number));

async function rate(count, work) {
  const start = performance.now();
  await work();
  return (1000 * count) / (performance.now() - start);
}

/** Resolves when each of the jobs has arrived once, and all are acknowledged. */
function workOff(adapter, count, onJob) {
  const seen = new Set();
  return new Promise((resolve, reject) => {
    const started = adapter.work(data => {
      onJob?.(data);
      if (seen.has(data.number)) reject(new Error("a job arrived twice"));
      if (seen.add(data.number).size === count)
        setImmediate(async () => resolve((await started)()));
    });
  });
}

function inFlight(adapter, count, producers) {
  const datas = payloads(count);
  async function produce() {
    while (datas.length) await adapter.add(datas.pop(), new Date(Date.now() + HOUR));
  }
  return rate(count, () => Promise.all(Array.from({ length: producers }, produce)));
}

/** The wall clock, finer than Date.now(), which is caught as it ticks. */
function fineClock() {
  let offset = -Infinity;
  for (const end = Date.now() + 20; Date.now() < end;)
    offset = Math.max(offset, Date.now() - performance.now());
  return () => performance.now() + offset;
}

/** A job is due each 3 ms, on a whole millisecond, as the peers take nothing finer. */
async function lateness(adapter, count) {
  const now = fineClock();
  const seconds = [];
  const first = Date.now() + 300 + 2 * count;
  const due = number => first + 3 * number;
  const worked = workOff(adapter, count, data => seconds.push((now() - due(data.number)) / 1000));
  await sleep(100);
  await Promise.all(payloads(count).map(data => adapter.add(data, new Date(due(data.number)))));
  await worked;
  seconds.sort((a, b) => a - b);
  return { p50: seconds[Math.floor(count * 0.5)], p99: seconds[Math.floor(count * 0.99)] };
}

const loads = {
  single: (adapter, count) => inFlight(adapter, count, 1),
  flight32: (adapter, count) => inFlight(adapter, count, 32),
  bulk(adapter, count) {
    const datas = payloads(count);
    return rate(count, () => adapter.addBulk(datas));
  },
  cycle(adapter, count) {
    const datas = payloads(count);
    return rate(count, async () => {
      await adapter.addBulk(datas);
      await workOff(adapter, count);
    });
  },
  lateness,
};

/** Gives jobs a second, or for `lateness`, `{ p50, p99 }` in seconds. */
export async function measure(adapter, load, count) {
  const result = await loads[load](adapter, count);
  const left = load === "cycle" || load === "lateness" ? 0 : count;
  if (adapter.count) assert.equal(await adapter.count(), left, `jobs left after ${load}`);
  return result;
}
