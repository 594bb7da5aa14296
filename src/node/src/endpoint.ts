// Finding the daemon and connecting to it.

import { once } from "node:events";
import { type Socket, createConnection } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Unavailable } from "./errors.js";

/** Well within the second that a restarted daemon leaves for workers to reclaim their jobs. */
export const RECONNECT_PAUSE = 100;
/** How long requests wait for a daemon that has gone, so that a restart fails none. */
const RESTART_WAIT = 5000;

export class Endpoint {
  readonly #path: string;
  #wasReached = false;
  #waitUntil: number | undefined;

  constructor(path: string | undefined) {
    const fromEnvironment = process.env.TQD_SOCKET ?? "";
    this.#path = path ?? (fromEnvironment || "/run/tqd.sock");
    // Node would take an empty path for a wish to use TCP.
    if (!this.#path) throw new TypeError("the socket's path is empty");
  }

  /** Whether a daemon that cannot be reached may be about to return. */
  get isExpected(): boolean {
    return this.#wasReached && performance.now() < (this.#waitUntil ?? Infinity);
  }

  /** With `mayWait`, it outwaits a restart. */
  async connect(mayWait: boolean): Promise<Socket> {
    for (;;) {
      const socket = createConnection({ path: this.#path }).setEncoding("utf8");
      try {
        await once(socket, "connect");
        this.#wasReached = true;
        this.#waitUntil = undefined;
        return socket;
      } catch (cause) {
        const { code } = cause as NodeJS.ErrnoException;
        this.#waitUntil ??= performance.now() + RESTART_WAIT;
        this.#wasReached ||= code === "EAGAIN"; // it is there, and busy
        if (!mayWait || !this.isExpected)
          throw new Unavailable(`cannot connect to tqd at ${this.#path}: ${code}`, { cause });
      }
      await sleep(RECONNECT_PAUSE);
    }
  }
}
