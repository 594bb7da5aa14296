import assert from "node:assert/strict";
import { BadRequest } from "tqd";
import { daemonTest, gate, until } from "./support.mjs";

daemonTest("timers call back, and can be moved, replaced and cancelled", async ({ client }) => {
  const calls = [];
  const note = expiry => calls.push(expiry.data);
  const moved = await client.timer(note, { after: "1h", data: "moved" });
  const replaced = await client.timer(note, { after: "1h", name: "n", data: "replaced" });
  const cancelled = await client.timer(note, { after: "1h", data: "cancelled" });
  cancelled.cancel();
  await client.timer(note, { after: 1, name: "n", data: "replacement" });
  const results = [];
  for (const timer of [replaced, cancelled, moved])
    results.push(await timer.reschedule({ after: 2 }));
  assert.deepEqual(results, [false, false, true]);
  await until(() => calls.length === 2);
  assert.deepEqual(calls, ["replacement", "moved"]);
  assert.equal((await client.stats()).timers, 0);
  await assert.rejects(client.timer(note, { after: "soon" }), BadRequest);
});

daemonTest("timers outlive a kill", async ({ daemon, client }) => {
  const ticks = [];
  const once = gate();
  const at = new Date(Date.now() + 400);
  await client.timer(once.open, { at });
  await client.timer(tick => ticks.push(tick), { every: "50ms", count: 8 });
  await until(() => ticks.length);
  await daemon.restart();
  await until(() => ticks.at(-1).last);
  assert.equal(ticks.length, 8);
  for (let i = 1; i < ticks.length; i++) {
    const periods = (ticks[i].dueUs - ticks[i - 1].dueUs) / 50_000;
    assert.equal(Math.round(periods), ticks[i].missed + 1);
  }
  assert.deepEqual((await once).due, at);
});

daemonTest("expiries during a slow callback become one", async ({ client, reported }) => {
  const ticks = [];
  const slow = gate();
  await client.timer(
    async tick => {
      if (ticks.push(tick) === 1) throw await slow;
    },
    { every: 1, count: 30 },
  );
  await until(async () => (await client.stats()).timers === 0);
  await client.timer(() => {}, { after: "1h" }); // its reply follows the last event
  slow.open("failure");
  await until(() => ticks.at(-1).last);
  assert.equal(ticks.length, 2);
  assert.ok(ticks[1].missed >= 28);
  assert.equal(reported[0].cause, "failure");
});

daemonTest("a timer keeps the process alive until it is over", async ({ program }) => {
  const child = program(`import { Client } from "tqd";
    const client = new Client();
    const far = await client.timer(() => {}, { after: "1h" });
    await client.timer(() => { console.log("fired"); far.cancel(); }, { after: 50 });`);
  assert.deepEqual([await child.exited, child.output], [0, "fired\n"]);
});
