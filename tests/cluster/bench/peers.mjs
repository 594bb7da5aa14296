// Job queues on PostgreSQL, as adapters for measure.mjs, each with its fastest settings.

import { Queue, Worker, createPostgresBackend } from "bullmq";
import { Logger, makeWorkerUtils, run } from "graphile-worker";
import { PgBoss } from "pg-boss";

const BULK = 5000;
const CONNECTIONS = 10;

function inBulks(items, add) {
  const bulks = [];
  for (let i = 0; i < items.length; i += BULK) bulks.push(add(items.slice(i, i + BULK)));
  return Promise.all(bulks);
}

/** The preset of its performance page. It finds a job that comes due only by polling. */
async function graphile(connectionString, queue, { load, prepare }) {
  const logger = new Logger(() => () => {});
  const utils = await makeWorkerUtils({ connectionString, logger, maxPoolSize: CONNECTIONS });
  await utils.migrate();
  const worker = {
    connectionString,
    concurrentJobs: 24,
    maxPoolSize: 25,
    localQueue: { size: 500 },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
    pollInterval: load === "lateness" ? 1 : 2000,
  };
  return {
    add: (data, runAt) => utils.addJob(queue, data, { runAt }),
    addBulk: datas =>
      inBulks(datas, some => utils.addJobs(some.map(payload => ({ identifier: queue, payload })))),
    async work(handler) {
      await prepare();
      const taskList = { [queue]: data => void handler(data) };
      const runner = await run({ preset: { worker }, taskList, logger, noHandleSignals: true });
      return () => runner.stop();
    },
    close: () => utils.release(),
  };
}

/** Its own workers poll at most twice a second, so this one fetches in a loop. */
async function boss(connectionString, queue, { prepare }) {
  const boss = new PgBoss({
    connectionString,
    max: CONNECTIONS,
    supervise: false,
    schedule: false,
  });
  await boss.start();
  await boss.createQueue(queue);
  return {
    add: (data, startAfter) => boss.send(queue, data, { startAfter }),
    addBulk: datas =>
      inBulks(datas, some =>
        boss.insert(
          queue,
          some.map(data => ({ data })),
        ),
      ),
    async work(handler) {
      await prepare();
      let isStopping = false;
      async function loop() {
        while (!isStopping) {
          const jobs = await boss.fetch(queue, { batchSize: 2000 });
          for (const job of jobs) handler(job.data);
          const ids = jobs.map(job => job.id);
          if (ids.length) await boss.deleteJob(queue, ids);
        }
      }
      const loops = [loop(), loop()];
      return () => {
        isStopping = true;
        return Promise.all(loops);
      };
    },
    close: () => boss.stop(),
  };
}

async function bull(connectionString, name, { prepare }) {
  const connection = { connectionString, max: CONNECTIONS, migrate: true };
  const queue = new Queue(name, { connection }, createPostgresBackend);
  await queue.waitUntilReady();
  const opts = { removeOnComplete: true };
  return {
    add: (data, due) => queue.add("job", data, { ...opts, timestamp: 1, delay: due - 1 }),
    addBulk: datas =>
      inBulks(datas, some => queue.addBulk(some.map(data => ({ name: "job", data, opts })))),
    async work(handler) {
      await prepare();
      const options = { connection, concurrency: 50 };
      const worker = new Worker(
        name,
        async job => handler(job.data),
        options,
        createPostgresBackend,
      );
      return () => worker.close();
    },
    close: () => queue.close(),
  };
}

export const peers = { "graphile-worker": graphile, "pg-boss": boss, BullMQ: bull };
