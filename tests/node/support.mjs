// A private daemon for each test, and ways to wait without guessing how long things take.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createConnection, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client } from "tqd";

export { sleep };

export async function until(condition) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(5)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`never true: ${condition}`);
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** A promise with its `open`. */
export function gate() {
  let open;
  return Object.assign(new Promise(resolve => (open = resolve)), { open });
}

async function end(child) {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill("SIGKILL");
    await once(child, "exit");
  }
}

class Daemon {
  folder = mkdtempSync(join(tmpdir(), "tqd-"));
  socket = join(this.folder, "socket");

  async start(...options) {
    options.push("--socket", this.socket, "--state-dir", join(this.folder, "state"));
    this.process = spawn(process.env.TQD, options, { stdio: "ignore" });
    await until(async () => {
      const probe = createConnection({ path: this.socket }).end('{"op":"ping"}\n');
      const isUp = await once(probe, "data").catch(() => false);
      if (isUp) await once(probe, "close");
      return isUp;
    });
  }

  kill() {
    return end(this.process);
  }

  async restart(...options) {
    await this.kill();
    await this.start(...options);
  }
}

/** A test with a daemon, a client of it, and the errors that the client reports. */
export function daemonTest(name, body) {
  test(name, async () => {
    const daemon = new Daemon();
    const reported = [];
    const client = new Client({ socket: daemon.socket, onError: error => reported.push(error) });
    const cleanups = [];

    /** Runs a module in another process. Its `output` grows, and `exited` gives its status. */
    function program(source, ...options) {
      const child = spawn(process.execPath, [...options, "--input-type=module", "-e", source], {
        cwd: dirname(fileURLToPath(import.meta.url)),
        env: { ...process.env, NODE_TEST_CONTEXT: undefined, TQD_SOCKET: daemon.socket },
        stdio: ["pipe", "pipe", "inherit"],
      });
      child.output = "";
      child.stdout.on("data", chunk => (child.output += chunk));
      child.exited = once(child, "close").then(([status, signal]) => status ?? signal);
      cleanups.push(() => end(child));
      return child;
    }

    /** A stand-in for the daemon, where a test must choose the moment at which a connection ends. */
    async function standIn(onConnection) {
      const socket = join(daemon.folder, "stand-in");
      const server = createServer(onConnection).listen(socket);
      await once(server, "listening");
      cleanups.push(() => server.close());
      return socket;
    }

    await daemon.start();
    try {
      await body({ daemon, client, reported, program, standIn });
    } finally {
      for (const cleanup of cleanups) await cleanup();
      await Promise.race([client.close(), sleep(15_000, null, { ref: false })]);
      await daemon.kill();
      rmSync(daemon.folder, { recursive: true, maxRetries: 10 });
    }
  });
}
