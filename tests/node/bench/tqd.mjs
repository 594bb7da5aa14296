import { Client } from "tqd";

export const name = "tqd";

export function open(socket, queue, concurrency = 256) {
  const client = new Client({ socket });
  return {
    add: (data, at) => client.schedule(queue, { at, data }),
    addBulk: datas =>
      client.scheduleMany(
        queue,
        datas.map(data => ({ data })),
        { after: 0 },
      ),
    work(handler) {
      const stop = new AbortController();
      const options = { concurrency, signal: stop.signal };
      const worker = client.work(queue, job => handler(job.data), options);
      return () => stop.abort() ?? worker;
    },
    count: async () => (await client.stats()).queues.find(q => q.queue === queue)?.timers ?? 0,
    close: () => client.close(),
  };
}
