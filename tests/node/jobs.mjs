// Fills and watches the queue q, for the tests of workers.

import { all, until } from "./support.mjs";

export const drained = client => until(async () => (await client.stats()).timers === 0);
export const leased = (client, count) =>
  until(async () => (await client.stats()).queues[0].leased === count);
export const runs = async (client, name) => (await all(client.history("q", { name }))).reverse();
export const outcomes = async (client, name) => (await runs(client, name)).map(run => run.outcome);
export const due = (client, count) =>
  client.scheduleMany(
    "q",
    Array.from({ length: count }, (_, data) => ({ after: 0, data })),
  );
