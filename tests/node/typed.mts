// What a TypeScript user writes must pass the declarations, and these mistakes must not.
import { Client, type Job, Refused } from "tqd";

const client = new Client();
const { due } = await client.schedule("mail", { after: "15min", data: { to: "ops" } });
due.getTime();
await client.schedule("mail", { after: 0, name: process.env.NAME });
await client.work("mail", (job: Job<{ to: string }>) => job.data.to.length, { concurrency: 8 });
for await (const run of client.history("mail")) run.ended.getTime();
await client.ping().catch((error: unknown) => error instanceof Refused && error.code);

// @ts-expect-error: a misspelt option
await client.schedule("mail", { evry: "1s" });
// @ts-expect-error: an instant for a duration
await client.schedule("mail", { after: new Date() });
