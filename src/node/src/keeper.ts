// The base of workers and timers, whose state outlives connections.

import { Connection } from "./connection.js";
import { type Endpoint, RECONNECT_PAUSE } from "./endpoint.js";
import { Refused, Unavailable } from "./errors.js";
import type { Message } from "./types.js";
import { encode } from "./wire.js";

export interface Context {
  endpoint: Endpoint;
  report(error: Error): void;
}

export function ignore(): void {
  // For a reply that changes nothing.
}

/** Keeps a connection for as long as `wantsConnection`. */
export abstract class Keeper {
  protected connection: Connection | undefined;
  #isConnecting = false;
  #complaint = "";

  constructor(protected readonly context: Context) {}

  protected abstract get wantsConnection(): boolean;
  protected abstract connected(): void;
  protected abstract disconnected(): void;
  protected abstract expired(event: Message): void;
  /** An attempt to connect has failed. More follow while a connection is wanted. */
  protected abstract unavailable(error: Unavailable): void;

  /** Neither callback runs if the connection is lost first. */
  protected send(
    line: string,
    resolve: (reply: Message) => void = ignore,
    refused: (error: Refused) => void = ignore,
  ): void {
    this.connection?.send({ line, resolve, reject: e => e instanceof Refused && refused(e) });
  }

  protected ask(op: string, fields: Message, resolve?: (reply: Message) => void): void {
    this.send(encode(op, fields), resolve, () => resolve?.({}));
  }

  protected connect(delay = 0): void {
    if (this.connection || this.#isConnecting || !this.wantsConnection) return;
    this.#isConnecting = true;
    if (delay) setTimeout(() => void this.#tryConnect(), delay);
    else void this.#tryConnect();
  }

  async #tryConnect(): Promise<void> {
    const socket = await this.context.endpoint.connect(false).catch((error: unknown) => {
      this.unavailable(error as Unavailable);
      if (!this.#complaint) this.#complain(`${(error as Error).message}; waiting for it`);
    });
    this.#isConnecting = false;
    if (!socket || !this.wantsConnection) {
      socket?.destroy();
      this.connect(RECONNECT_PAUSE);
      return;
    }
    this.connection = new Connection(socket, 0, {
      event: event => {
        this.#complaint = "";
        if (event.event === "expired") this.expired(event);
      },
      closed: (cause, unsent) => {
        this.connection = undefined;
        for (const request of unsent) request.reject(new Unavailable(cause));
        this.disconnected();
        this.#complain(`lost the connection to tqd: ${cause}`);
        this.connect(RECONNECT_PAUSE);
      },
    });
    this.connected();
  }

  #complain(complaint: string): void {
    if (complaint === this.#complaint || !this.wantsConnection) return;
    this.#complaint = complaint;
    this.context.report(new Unavailable(complaint));
  }
}
