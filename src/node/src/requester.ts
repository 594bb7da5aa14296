// The connection that carries a client's plain requests. It is made again when a request needs it.

import { Connection, type Request } from "./connection.js";
import type { Endpoint } from "./endpoint.js";
import { Overloaded, Unavailable } from "./errors.js";
import type { Message } from "./types.js";

/** What a producer that awaits nothing can pile up, in characters, with an allowance for each. */
const MAX_PENDING = 256 * 1024 * 1024;
const OVERHEAD = 768;

export class Requester {
  readonly #endpoint: Endpoint;
  readonly #timeout: number;
  #connection: Connection | undefined;
  #awaitingConnection: Request[] = [];
  #pending = 0;
  #latest: Promise<unknown> | undefined;

  constructor(endpoint: Endpoint, timeout: number) {
    this.#endpoint = endpoint;
    this.#timeout = timeout;
  }

  request(line: string, written?: () => void): Promise<Message> {
    const cost = line.length + OVERHEAD;
    if (this.#pending + cost > MAX_PENDING) {
      const advice = "await some of them, or use scheduleMany";
      return Promise.reject(new Overloaded(`too many requests are waiting for tqd: ${advice}`));
    }
    this.#pending += cost;
    return (this.#latest = new Promise<Message>((resolve, reject) => {
      this.#send({
        line,
        written,
        resolve: reply => {
          this.#pending -= cost;
          resolve(reply);
        },
        reject: error => {
          this.#pending -= cost;
          reject(error);
        },
      });
    }));
  }

  /** Waits for the replies first. A request that is made meanwhile keeps the connection open. */
  async close(): Promise<void> {
    await this.#latest?.catch(() => undefined);
    if (!this.#pending) this.#connection?.close("the client was closed");
  }

  #send(request: Request): void {
    if (this.#connection) this.#connection.send(request);
    else if (this.#awaitingConnection.push(request) === 1) void this.#connect();
  }

  async #connect(): Promise<void> {
    try {
      const socket = await this.#endpoint.connect(true);
      const connection = new Connection(socket, this.#timeout, {
        closed: (cause, unsent) => {
          this.#connection = undefined;
          for (const request of unsent) {
            // A daemon that turns each connection away would otherwise be tried for ever.
            if (connection.hasAnswered) this.#send(request);
            else
              request.reject(new Unavailable(`tqd took no request (${cause}): is it at a limit?`));
          }
        },
      });
      this.#connection = connection;
      for (const request of this.#awaitingConnection.splice(0)) connection.send(request);
    } catch (error) {
      for (const request of this.#awaitingConnection.splice(0)) request.reject(error as Error);
    }
  }
}
