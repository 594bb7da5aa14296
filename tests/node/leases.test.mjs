import assert from "node:assert/strict";
import { drained, due, leased, outcomes } from "./jobs.mjs";
import { daemonTest, sleep, until } from "./support.mjs";

daemonTest("leases are extended, of waiting jobs too", async ({ client }) => {
  await due(client, 2);
  void client.work("q", job => job.data || sleep(4000), { lease: "3s", prefetch: 2 });
  await drained(client);
  assert.deepEqual(await outcomes(client), ["acked", "acked"]);
});

daemonTest("a job whose lease lapsed does not run beside itself", async ({ client }) => {
  let calls = 0;
  await due(client, 1);
  async function block() {
    calls++;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
    await until(async () => (await outcomes(client)).includes("lapsed"));
    await leased(client, 1);
    await sleep(100);
  }
  void client.work("q", block, { lease: 2000, concurrency: 2 });
  await drained(client);
  assert.equal(calls, 1);
});
