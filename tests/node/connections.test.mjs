import assert from "node:assert/strict";
import { Client, OutcomeUnknown, Overloaded, QuotaExceeded, Unavailable } from "tqd";
import { all, daemonTest, until } from "./support.mjs";

daemonTest("a missing daemon is named", async ({ daemon }) => {
  const client = new Client({ socket: `${daemon.folder}/none` });
  await assert.rejects(client.ping(), { name: "Unavailable", message: /\/none: ENOENT/ });
  await assert.rejects(
    client.timer(() => {}, { after: 0 }),
    Unavailable,
  );
});

daemonTest("TQD_SOCKET is used, and an idle client lets the process end", async ({ program }) => {
  const child = program(`import { Client } from "tqd";
    console.log((await new Client().stats()).protocol);`);
  assert.deepEqual([await child.exited, child.output], [0, "1\n"]);
});

daemonTest("a request outwaits a restart", async ({ daemon, client }) => {
  await client.ping();
  await daemon.kill();
  await Promise.all([client.schedule("q", { after: "1h" }), daemon.start()]);
  assert.equal((await client.stats()).timers, 1);
});

daemonTest("a loss that the event loop has not seen fails nothing", async ({ daemon, program }) => {
  const child = program(`import { Client } from "tqd";
    import { readSync, writeSync } from "node:fs";
    const client = new Client();
    await client.ping();
    writeSync(1, "blocked ");
    readSync(0, Buffer.alloc(1));
    await client.schedule("q", { after: "1h" });
    console.log((await client.stats()).timers);`);
  await until(() => child.output);
  await daemon.restart();
  child.stdin.end("x");
  assert.deepEqual([await child.exited, child.output], [0, "blocked 1\n"]);
});

daemonTest("a request without a reply is not sent again", async ({ standIn }) => {
  const received = [];
  const socket = await standIn(peer =>
    peer.on("data", chunk => {
      received.push(JSON.parse(chunk).op);
      peer.end(received.length > 1 ? '{"event":"new kind"}\n{"ok":true}\n' : "");
    }),
  );
  const client = new Client({ socket });
  await assert.rejects(client.schedule("q", { after: 0 }), OutcomeUnknown);
  await client.ping();
  assert.deepEqual(received, ["schedule", "ping"]);
});

daemonTest("a frozen daemon times out, and bounds what piles up", async ({ daemon }) => {
  const client = new Client({ socket: daemon.socket, timeout: 200 });
  daemon.process.kill("SIGSTOP");
  await assert.rejects(client.ping(), { name: "OutcomeUnknown", message: /timed out/ });
  const job = { after: 0, data: "x".repeat(4_000_000) };
  const calls = Array.from({ length: 70 }, () => client.schedule("q", job).catch(error => error));
  const kinds = new Set((await Promise.all(calls)).map(error => error.constructor));
  assert.deepEqual([...kinds], [OutcomeUnknown, Unavailable, Overloaded]);
});

daemonTest("a connection that is turned away gives an error", async ({ daemon, client }) => {
  await daemon.restart("--user-connections", "1");
  await client.ping();
  const kinds = [QuotaExceeded, Unavailable];
  await assert.rejects(new Client(daemon.socket).ping(), error =>
    kinds.includes(error.constructor),
  );
});

daemonTest("kills lose nothing confirmed, and double nothing", async ({ daemon, client }) => {
  const outcomes = [];
  let isOver = false;
  async function produce() {
    while (!isOver) {
      const data = outcomes.push("unknown") - 1;
      await client.schedule("q", { after: "1h", data }).then(
        () => (outcomes[data] = "confirmed"),
        error => {
          if (error instanceof Unavailable) outcomes[data] = "unsent";
          else assert.ok(error instanceof OutcomeUnknown);
        },
      );
    }
  }
  const producers = Array.from({ length: 8 }, produce);
  for (let kills = 0; kills < 3; kills++) {
    const goal = outcomes.length + 50;
    await until(() => outcomes.length > goal);
    await daemon.restart();
  }
  isOver = true;
  await Promise.all(producers);
  const stored = (await all(client.list("q"))).map(entry => entry.data);
  const distinct = new Set(stored);
  assert.equal(distinct.size, stored.length);
  for (const [data, outcome] of outcomes.entries())
    if (outcome !== "unknown") assert.equal(distinct.has(data), outcome === "confirmed");
});
