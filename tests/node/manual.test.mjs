import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { daemonTest } from "./support.mjs";

// The manual's examples make one program, whose output is in the comments that begin with "→".
daemonTest("the manual's examples print what they say", async ({ program }) => {
  const manual = readFileSync("node_modules/tqd/README.md", "utf8");
  const source = [...manual.matchAll(/^```js\n(.*?)^```/gms)].map(match => match[1]).join("");
  const expected = [...source.matchAll(/\/\/ → (.*\n)/g)].map(match => match[1]);
  assert.ok(expected.length > 3);
  const child = program(source);
  assert.deepEqual([await child.exited, child.output], [0, expected.join("")]);
});
