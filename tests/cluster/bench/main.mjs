// main.mjs SYSTEM PLACE LOAD=COUNT...: runs each load after a warm-up, and prints the results as JSON.
// The place is a socket's path for tqd, and a database's URL for the others.

import pg from "pg";
import { measure } from "./measure.mjs";
import { peers } from "./peers.mjs";
import { open } from "./tqd.mjs";

const [system, place, ...loads] = process.argv.slice(2);

/** Like the peers, it has several bulks under way at once, and fetches many jobs ahead. */
function tqd(socket, queue) {
  const adapter = open(socket, queue, 4000);
  function addBulk(datas) {
    const size = Math.ceil(datas.length / 4);
    return Promise.all(
      [0, 1, 2, 3].map(i => adapter.addBulk(datas.slice(i * size, (i + 1) * size))),
    );
  }
  return { ...adapter, addBulk };
}

async function run(load, count, queue) {
  let uncharged = 0;

  /** The peers' queries are many times faster with fresh statistics, so they get those for free. */
  async function prepare() {
    if (load !== "cycle") return;
    const start = performance.now();
    const client = new pg.Client(place);
    await client.connect();
    await client.query("ANALYZE");
    await client.end();
    uncharged = (performance.now() - start) / 1000;
  }

  const adapter = await { tqd, ...peers }[system](place, queue, { load, prepare });
  const result = await measure(adapter, load, count);
  await adapter.close();
  return uncharged ? count / (count / result - uncharged) : result;
}

const results = {};
for (const [load, count] of loads.map(word => word.split("="))) {
  await run(load, Math.ceil(count / 3), `${load}_warm_up`);
  results[load] = await run(load, Number(count), load);
}
console.log(JSON.stringify(results));
