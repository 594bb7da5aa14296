import assert from "node:assert/strict";
import { once } from "node:events";
import { BadRequest, GiveUp, Later, Retry } from "tqd";
import { drained, due, leased, outcomes, runs } from "./jobs.mjs";
import { all, daemonTest, gate, sleep, until } from "./support.mjs";

daemonTest("jobs run once each, as many at a time as allowed", async ({ client }) => {
  const done = [];
  const full = gate();
  let running = 0;
  await due(client, 300);
  async function handle(job) {
    assert.ok(++running <= 8);
    if (running === 8) full.open();
    await full;
    running--;
    done.push(job.data);
  }
  void client.work("q", handle, { concurrency: 8, prefetch: 20 });
  await drained(client);
  assert.deepEqual([done.length, new Set(done).size], [300, 300]);
  assert.equal((await client.stats()).retried, 0);
});

daemonTest("each way in which a handler ends", async ({ client, reported }) => {
  let wasPutOff = false;
  const handlers = {
    throws(job) {
      if (job.attempt === 1) throw new RangeError("no\nroom \ud800");
      job.result = "second time";
    },
    longError(job) {
      if (job.attempt === 1) throw new Error("x".repeat(1_000_000));
    },
    notAnError: job => job.attempt === 1 && Promise.reject(undefined),
    givesUp: () => Promise.reject(new GiveUp("no such user")),
    retries: () => Promise.reject(new Retry("busy", { after: "1h" })),
    later(job) {
      assert.equal(job.attempt, 1);
      if ((wasPutOff = !wasPutOff)) throw new Later(5);
    },
  };
  await client.configure("q", { backoff: 1 });
  for (const name in handlers) await client.schedule("q", { after: 0, name });
  void client.work("q", job => handlers[job.name](job));
  await until(async () => (await client.stats()).acked === 4);

  const [first, second] = await runs(client, "throws");
  assert.match(first.reason, /^RangeError: no room/);
  assert.match(first.result, /at Object.throws .*work.test.mjs/);
  assert.deepEqual([first.outcome, second.result], ["retried", "second time"]);
  assert.deepEqual(await outcomes(client, "longError"), ["retried", "acked"]);
  assert.deepEqual(await outcomes(client, "later"), ["acked"]);
  const left = (await all(client.list("q"))).map(entry => `${entry.state} ${entry.reason}`);
  assert.deepEqual(left.sort(), ["failed no such user", "pending busy"]);
  assert.equal(reported.length, 3);
});

daemonTest("a chain is scheduled with success only", async ({ client }) => {
  await client.configure("q", { maxAttempts: 1 });
  for (const name of ["good", "throws", "refused", "badDelay", "unsendable"])
    await client.schedule("q", { after: 0, name });
  void client.work("q", job => {
    job.chain("next", { after: "1h", data: [job.name, 2n ** 64n], maxAttempts: 2 });
    if (job.name === "throws") throw new Error();
    if (job.name === "refused") job.chain("next", { after: "soon" });
    if (job.name === "badDelay") throw new Later("soon");
    if (job.name === "unsendable") throw new Later(NaN);
  });
  await until(async () => (await client.stats()).failed === 4);
  assert.deepEqual(
    (await all(client.list("next"))).map(entry => entry.data),
    [["good", 2n ** 64n]],
  );
  assert.match((await runs(client, "refused"))[0].reason, /^BadRequest/);
});

daemonTest("a generator or a verdict that is returned is no success", async ({ client }) => {
  async function* generator() {}
  await client.configure("q", { maxAttempts: 1 });
  await due(client, 2);
  void client.work("q", job => (job.data ? new GiveUp("no") : generator()));
  await until(async () => (await runs(client)).length === 2);
  const ended = (await runs(client)).map(run => `${run.outcome} ${run.reason}`);
  assert.match(ended.join(), /^failed TypeError: .*generator.*,failed no$/);
});

daemonTest("a chain that comes too late is refused", async ({ client }) => {
  const taken = gate();
  await due(client, 1);
  void client.work("q", taken.open);
  await drained(client);
  const job = await taken;
  assert.throws(() => job.chain("next", { after: 0 }), /had ended/);
});

daemonTest("a worker that could not work or stop takes no job", async ({ client, program }) => {
  await due(client, 1);
  for (const handler of [undefined, function* () {}, (job, done) => done(job)])
    await assert.rejects(client.work("q", handler), /handler/);
  for (const options of [8, { concurrency: "8" }])
    await assert.rejects(client.work("q", Boolean, options), TypeError);
  const child = program(`import { Client } from "tqd";
    const options = { signal: new AbortController() };
    await new Client().work("q", () => process.exit(1), options).catch(e => console.log(e.name));`);
  assert.deepEqual([await child.exited, child.output], [0, "TypeError\n"]);
  assert.deepEqual(await outcomes(client), []);
});

daemonTest("a kill of the daemon makes no job run again", async ({ daemon, client }) => {
  const started = [];
  const gates = [gate(), gate()];
  await due(client, 3);
  async function handle(job) {
    started.push(job.data);
    job.chain("next", { after: "1h" });
    await gates[job.data];
  }
  void client.work("q", handle, { concurrency: 2, prefetch: 3 });
  await leased(client, 3);
  await until(() => started.length === 2);
  await daemon.kill();
  gates[0].open(); // one ends while the daemon is away, one after, and one has not begun
  await daemon.start();
  await until(() => started.length === 3);
  gates[1].open();
  await until(async () => (await all(client.list("q"))).length === 0);
  assert.deepEqual(started, [0, 1, 2]);
  assert.equal((await all(client.list("next"))).length, 3);
});

daemonTest("kills under load lose no job and double no chain", async ({ daemon, client }) => {
  let calls = 0;
  await due(client, 600);
  async function handle(job) {
    calls++;
    await sleep(1);
    job.chain("next", { after: "1h", data: job.data });
  }
  void client.work("q", handle, { concurrency: 8 });
  for (const goal of [100, 300]) {
    await until(() => calls > goal);
    await daemon.restart();
  }
  await until(async () => (await all(client.list("q"))).length === 0);
  const chained = (await all(client.list("next"))).map(entry => entry.data);
  assert.deepEqual([chained.length, new Set(chained).size], [600, 600]);
});

daemonTest("a job that cannot be reclaimed is told", async ({ daemon, client }) => {
  const started = gate();
  await client.schedule("q", { after: 0, durable: false });
  const worker = client.work("q", job => {
    started.open(job);
    return once(job.signal, "abort");
  });
  const job = await started;
  await daemon.restart();
  await until(() => job.signal.aborted);
  await client.close();
  await worker;
});

daemonTest("stopping ends running jobs and hands back the rest", async ({ client }) => {
  const stop = new AbortController();
  const [started, slow] = [gate(), gate()];
  await due(client, 50);
  const options = { prefetch: 5, signal: stop.signal };
  const worker = client.work("q", () => started.open() ?? slow, options);
  await started;
  await leased(client, 5);
  stop.abort();
  await leased(client, 1);
  slow.open();
  await worker;
  const left = (await all(client.list("q"))).map(entry => `${entry.state} ${entry.attempts ?? 0}`);
  assert.deepEqual(left, Array(49).fill("ready 0"));
});

const slowWorker = `import { Client } from "tqd";
  import { once } from "node:events";
  await new Client().work("q", () => console.log("started") ?? once(process.stdin.resume(), "end"));
  console.log("stopped");`;

daemonTest("SIGTERM stops a worker gracefully", async ({ client, program }) => {
  await due(client, 2);
  const child = program(slowWorker);
  await until(() => child.output);
  child.kill("SIGTERM");
  await until(async () => (await client.stats()).queues[0].subscribers === 0);
  child.stdin.end();
  assert.deepEqual([await child.exited, child.output], [0, "started\nstopped\n"]);
  assert.deepEqual(await outcomes(client), ["acked"]);
});

daemonTest("a killed worker's job goes to another", async ({ client, program }) => {
  await due(client, 1);
  const child = program(slowWorker);
  await until(() => child.output);
  const taken = gate();
  void client.work("q", taken.open);
  child.kill("SIGKILL");
  assert.equal((await taken).attempt, 2);
});

daemonTest("a worker waits for the daemon, but not with bad options", async context => {
  const { daemon, client, reported } = context;
  await assert.rejects(client.work("", Boolean), BadRequest);
  await assert.rejects(client.work("q", Boolean, { lease: "soon" }), BadRequest);
  await assert.rejects(client.work("q", Boolean, { concurrency: 0 }), RangeError);
  await daemon.kill();
  void client.work("q", Boolean);
  await until(() => reported.length);
  await daemon.start();
  await due(client, 1);
  await drained(client);
});
