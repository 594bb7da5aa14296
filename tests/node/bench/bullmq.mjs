import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";

export const name = "BullMQ";

// Bulks of 250 to 1,000 and a concurrency of 64 to 256 cost about the same. Larger ones cost more.
const BULK_SIZE = 500;
const BULKS_IN_FLIGHT = 2;
const CONCURRENCY = 256;

export async function open(path, queueName) {
  const connection = new Redis({
    path,
    maxRetriesPerRequest: null,
    enableAutoPipelining: true,
  });
  // A worker waits for a delayed job with a timeout, which an idle Redis checks only this often.
  await connection.config("SET", "hz", 500);
  const queue = new Queue(queueName, {
    connection,
    defaultJobOptions: { removeOnComplete: true },
    streams: { events: { maxLen: 100 } },
  });
  await queue.waitUntilReady();
  return {
    add(data, due) {
      const timestamp = Date.now();
      return queue.add("job", data, { timestamp, delay: Math.max(due - timestamp, 0) });
    },
    addBulk(datas) {
      const jobs = datas.map(data => ({ name: "job", data }));
      async function produce() {
        while (jobs.length) await queue.addBulk(jobs.splice(-BULK_SIZE));
      }
      return Promise.all(Array.from({ length: BULKS_IN_FLIGHT }, produce));
    },
    work(handler) {
      const options = { connection, concurrency: CONCURRENCY };
      const worker = new Worker(queueName, async job => void handler(job.data), options);
      return () => worker.close();
    },
    count: () => queue.getJobCountByTypes(),
    async close() {
      await queue.close();
      await connection.quit();
    },
  };
}
