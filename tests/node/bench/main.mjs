// main.mjs tqd|bullmq SOCKET: one run of each load, as rows for tests/bench/external.h.

import { createRequire } from "node:module";
import { measure } from "./measure.mjs";

const [system, socket] = process.argv.slice(2);
const { name, open } = await import(`./${system}.mjs`);
const isSubject = system === "tqd";

async function run(load, count) {
  const adapter = await open(socket, `${load}-${count}`);
  const result = await measure(adapter, load, count);
  await adapter.close();
  return result;
}

function print(unit, target, value, label) {
  console.log([unit, target, isSubject ? "subject" : "baseline", name, value, label].join("\t"));
}

await run("cycle", 2000); // for the compiler
await run("flight32", 1000);

const { p50, p99 } = await run("lateness", 300);
for (const [load, count, target, label] of [
  ["single", 1000, "-", "schedule, one at a time"],
  ["flight32", 8000, ">=2x", "schedule, 32 in flight"],
  ["bulk", 20_000, ">=5x", "schedule in bulk"],
  ["cycle", 12_000, ">=5x", "schedule in bulk, deliver and acknowledge"],
])
  print("rate", target, await run(load, count), label);
print("seconds", "<=0.1x", p50, "lateness at the handler, p50");
print("seconds", "<=0.1x", p99, "lateness at the handler, p99");

if (!isSubject) {
  const { version } = createRequire(import.meta.url)("bullmq/package.json");
  console.log(`note\tBullMQ ${version}, Node ${process.versions.node}.`);
}
