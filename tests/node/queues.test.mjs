import assert from "node:assert/strict";
import { BadRequest } from "tqd";
import { all, daemonTest, until } from "./support.mjs";

daemonTest("scheduleMany takes any mix of jobs", async ({ client }) => {
  const jobs = Array.from({ length: 2500 }, (_, i) => ({ data: { i } }));
  jobs.push({}, { name: "named", data: 2n ** 64n }, { after: null, at: new Date(Date.UTC(2100)) });
  jobs.push({ maxAttempts: 2 }, { after: null, cron: "@yearly" });
  for (let i = 0; i < 5; i++) jobs.push({ data: "\u00e9".repeat(120_000) });
  const ids = await client.scheduleMany("q", jobs.values(), { after: "1h" });
  const entries = new Map((await all(client.list("q"))).map(entry => [entry.id, entry]));
  assert.equal(entries.size, jobs.length);
  for (const [i, job] of jobs.entries())
    for (const field of ["data", "name", "cron"])
      assert.deepEqual(entries.get(ids[i])[field], job[field]);
  assert.deepEqual(await client.scheduleMany("q", []), []);
});

daemonTest("scheduleMany keeps or refuses what JSON.stringify would change", async ({ client }) => {
  const disguised = Object.defineProperty({ a: 1 }, "toJSON", { value: () => "other" });
  const payloads = [[-0], { a: [2 ** 60] }, { a: { b: -(2n ** 53n) } }, disguised, [0.5, "\ud83d"]];
  const jobs = payloads.map(data => ({ data }));
  const ids = await client.scheduleMany("q", jobs, { after: "1h" });
  const stored = new Map((await all(client.list("q"))).map(entry => [entry.id, entry.data]));
  assert.deepEqual(
    ids.map(id => stored.get(id)),
    payloads,
  );
  const circle = {};
  circle.self = circle;
  for (const value of [NaN, [undefined], new Array(1), () => 1, new Map(), new Date(), circle])
    await assert.rejects(client.scheduleMany("q", [{ after: 0, data: { value } }]), TypeError);
});

daemonTest("scheduleMany tells how far it came", async ({ client }) => {
  for (const [queue, bad, kind] of [
    ["refused", { after: "soon" }, BadRequest],
    ["unsendable", { data: NaN }, TypeError],
  ]) {
    const jobs = Array.from({ length: 5000 }, (_, data) => (data === 2100 ? bad : { data }));
    const error = await client.scheduleMany(queue, jobs, { after: "1h" }).catch(error => error);
    assert.ok(error instanceof kind);
    const entries = (await all(client.list(queue))).sort((a, b) => a.data - b.data);
    assert.equal(entries.length, 2048);
    assert.deepEqual(
      entries.map(entry => entry.id),
      error.scheduled,
    );
  }
});

daemonTest("configure, unique and trigger", async ({ client }) => {
  const settings = await client.configure("q", {
    paused: true,
    rate: 5,
    per: 250,
    maxBackoff: "1m",
  });
  assert.deepEqual([settings.paused, settings.per, settings.maxBackoff], [true, 250, 60_000]);
  assert.deepEqual(await client.configure("q"), settings);
  const job = { after: "1h", name: "n", unique: "1d" };
  const { id } = await client.schedule("q", job);
  assert.equal((await client.schedule("q", job)).kept, true);
  assert.equal(await client.trigger("q", { id }), true);
  assert.equal(await client.trigger("q", { name: "none" }), false);
  const queue = await until(async () => (await client.stats()).queues.find(queue => queue.ready));
  assert.deepEqual(queue.settings, settings);
});

daemonTest("history is read across pages", async ({ client }) => {
  await client.configure("q", { history: 1000 });
  await client.scheduleMany("q", Array(400).fill({ after: 0 }));
  void client.work("q", job => (job.result = "x".repeat(4000)), { concurrency: 50 });
  await until(async () => (await client.stats()).acked === 400);
  const runs = await all(client.history("q", { outcome: "acked" }));
  assert.equal(new Set(runs.map(run => run.id)).size, 400);
  assert.ok(runs[0].ended >= runs.at(-1).ended && runs[0].ended instanceof Date);
});

daemonTest("observe takes nothing, and ends as told", async ({ daemon, client }) => {
  const stop = new AbortController();
  const streams = [client.observe("q", { signal: stop.signal }), client.observe("q")];
  let seen;
  void Promise.all(streams.map(stream => stream.next())).then(events => (seen = events));
  await until(async () => (await client.schedule("q", { after: 0, data: "x" })) && seen);
  assert.deepEqual([seen[0].value.what, seen[0].value.data], ["expired", "x"]);
  assert.equal((await client.stats()).queues[0].leased, 0);
  stop.abort();
  await all(streams[0]);
  await daemon.kill();
  await assert.rejects(all(streams[1]), { name: "Unavailable" });
});
