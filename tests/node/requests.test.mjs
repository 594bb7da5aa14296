import assert from "node:assert/strict";
import * as tqd from "tqd";
import { all, daemonTest } from "./support.mjs";

const HOUR = 3_600_000;

daemonTest("times are Dates, milliseconds or the daemon's texts", async ({ client }) => {
  const at = new Date("2100-01-01T00:00:00.123Z");
  for (const when of [{ at }, { at: at.getTime() }, { at: "2100-01-01 09:00:00.123+09:00" }])
    assert.deepEqual((await client.schedule("q", when)).due, at);
  for (const after of [HOUR, "1h", "PT60M"]) {
    const before = Date.now();
    const { due } = await client.schedule("q", { after });
    assert.ok(due >= before + HOUR - 50 && due <= Date.now() + HOUR + 50);
  }
  assert.ok((await client.schedule("q", { after: -5 })).due <= Date.now() + 50);
  await client.schedule("r", { every: 1500.5, maxLate: "2s", maxAttempts: 3, until: at });
  const [entry] = await all(client.list("r"));
  assert.deepEqual([entry.every, entry.maxLate, entry.maxAttempts], [1500.5, 2000, 3]);
  assert.deepEqual(entry.until, at);
  for (const when of [{ after: NaN }, { at: new Date("no") }, { after: new Date() }])
    await assert.rejects(client.schedule("q", when), TypeError);
});

daemonTest("payloads come back equal", async ({ client }) => {
  const payloads = [
    { to: "ops", nested: [1, 2.5, null, true, { "": [] }], due_us: 1, snake_case: 2 },
    [2n ** 53n, -(2n ** 64n) - 1n, 10n ** 5000n, Number.MAX_SAFE_INTEGER, 2 ** 60, 1e300, -0],
    ['12345678901234567890 \\" 99999999999999999', 1.2345678901234568e-7, 2n ** 70n],
    JSON.parse('{"__proto__":{"a":1}}'),
    'line\nbreak \u2028 \0 \u{1f600} ,"data":',
    "x".repeat(256 * 1024 - 2),
    "\u00e9".repeat(128 * 1024 - 1),
    0,
    false,
    "",
  ];
  for (const data of payloads) {
    const { id } = await client.schedule("q", { after: HOUR, data });
    assert.deepEqual((await all(client.list("q", { id })))[0].data, data);
  }
});

daemonTest("what JSON cannot hold is refused before it is sent", async ({ client }) => {
  const circle = {};
  circle.self = circle;
  const { requests } = await client.stats();
  const values = [NaN, Infinity, [undefined], () => 1, Symbol(), new Map(), new Date(), circle];
  for (const value of [...values, Buffer.from("a"), new (class Point {})()])
    await assert.rejects(client.schedule("q", { after: 0, data: { value } }), TypeError);
  await assert.rejects(client.schedule(undefined, { after: 0 }), TypeError);
  assert.equal((await client.stats()).requests, requests + 1);
});

daemonTest("options that would be ignored are refused", async ({ client, daemon }) => {
  for (const job of [Promise.resolve({ data: 1 }), new Map(), new Date(), { queue: "r" }]) {
    await assert.rejects(client.scheduleMany("q", [job], { after: HOUR }), TypeError);
    await assert.rejects(client.schedule("q", job), TypeError);
  }
  assert.equal((await client.stats()).timers, 0);
  assert.throws(() => new tqd.Client({ path: daemon.socket }), /unknown option "path"/);
  assert.throws(() => new tqd.Client({ socket: daemon.socket, timeout: "5s" }), /milliseconds/);
  assert.throws(() => new tqd.Retry("busy", 5000), TypeError);
  assert.throws(() => new tqd.Later(), TypeError);
});

daemonTest("refusals have a type and a code", async ({ daemon, client }) => {
  const badRequest = { name: "BadRequest", code: "bad_request", message: /"evry"/ };
  await assert.rejects(client.schedule("q", { evry: "1s" }), badRequest);
  await assert.rejects(client.schedule("q", { cron: "61 * * * *" }), tqd.BadRequest);
  for (const size of [300_000, 3_000_000])
    await assert.rejects(client.schedule("q", { after: 0, data: "x".repeat(size) }), tqd.TooLarge);
  await daemon.restart("--user-memory", "1M");
  await assert.rejects(async () => {
    for (;;) await client.schedule("q", { after: HOUR, data: "x".repeat(100_000) });
  }, tqd.QuotaExceeded);
});

daemonTest("cancel, reschedule, keep and restore", async ({ client }) => {
  const first = await client.schedule("q", { after: HOUR, name: "a:1", data: [2n ** 64n] });
  const kept = await client.schedule("q", { after: 0, name: "a:1", ifExists: "keep" });
  assert.deepEqual([kept.id, kept.kept], [first.id, true]);
  const at = "2100-01-01T00:00:00.000001Z";
  assert.equal(await client.reschedule("q", { names: ["a:1", "none"], at }), 1);
  const [entry] = await all(client.list());
  assert.deepEqual(await client.cancel("q", { prefix: "a:" }), { cancelled: 1, inFlight: 0 });
  assert.deepEqual(await client.restore(entry, { dryRun: true }), {});
  const { id } = await client.restore(entry);
  assert.deepEqual((await all(client.list("q")))[0].raw, { ...entry.raw, id });
});

daemonTest("a group's queue is another queue", async ({ client }) => {
  const gid = process.getgid();
  await client.schedule("q", { after: HOUR, gid });
  assert.equal((await all(client.list("q"))).length, 0);
  assert.equal((await all(client.list("q", { gid })))[0].gid, gid);
});

daemonTest("preview and stats", async ({ client }) => {
  const times = await client.preview("30 2 * * *", { tz: "Europe/Berlin", from: "2026-03-28" });
  assert.deepEqual(times.slice(0, 2), [new Date(1774661400000), new Date(1774746000000)]);
  await client.schedule("q", { after: HOUR });
  const stats = await client.stats();
  assert.deepEqual([stats.queues[0].queue, stats.queues[0].pending], ["q", 1]);
  assert.ok(stats.memory.userUsed > 0 && stats.uptime > 0);
});

daemonTest("many requests in flight get their own replies", async ({ client }) => {
  const times = Array.from({ length: 20_000 }, (_, i) => Date.UTC(2100) + i);
  const replies = await Promise.all(times.map(at => client.schedule("q", { at, durable: false })));
  assert.deepEqual(
    replies.map(reply => reply.due.getTime()),
    times,
  );
  assert.equal(new Set((await all(client.list("q"))).map(entry => entry.id)).size, times.length);
});
