// One connection: its framing, and the matching of replies to requests.

import type { Socket } from "node:net";
import { OutcomeUnknown, refusal } from "./errors.js";
import { Fifo } from "./fifo.js";
import { parse } from "./json.js";
import type { Message } from "./types.js";

/** These run as the reply is read, and so before any event that follows it. */
export interface Waiter {
  resolve(reply: Message): void;
  reject(error: Error): void;
}

export interface Request extends Waiter {
  line: string;
  /** Runs when the kernel has all of the line, or the write has failed. */
  written?: () => void;
}

export interface Listener {
  event?(event: Message): void;
  /** The connection is over. The daemon has seen no byte of `unsent`, which are not settled. */
  closed(cause: string, unsent: Request[]): void;
}

const WRITE_SIZE = 64 * 1024;
const LONGEST_TIMEOUT = 2 ** 31 - 1; // setTimeout takes a longer one for 1 ms

/** Turns chunks of text into messages. */
export class Reader {
  #unfinished = "";

  read(chunk: string): Message[] {
    const lines = chunk.split("\n");
    lines[0] = this.#unfinished + (lines[0] ?? "");
    this.#unfinished = lines.pop() ?? "";
    return lines.map(line => parse(line) as Message);
  }
}

/** It keeps the process alive only while it waits for a reply, or while `keepsAlive` is set. */
export class Connection {
  hasAnswered = false;
  readonly #socket: Socket;
  readonly #listener: Listener;
  readonly #watchdog: NodeJS.Timeout | undefined;
  readonly #unsent = new Fifo<Request>();
  readonly #sent = new Fifo<Request>();
  #keepsAlive = false;
  #isClosed = false;

  constructor(socket: Socket, timeout: number, listener: Listener) {
    this.#socket = socket.unref();
    this.#listener = listener;
    // A blocked event loop runs timers before it reads, so let it read first.
    const expire = (): void => {
      const oldest = this.#sent.peek();
      setImmediate(() => {
        if (oldest && oldest === this.#sent.peek()) this.close("timed out");
      });
    };
    if (timeout && timeout <= LONGEST_TIMEOUT) this.#watchdog = setTimeout(expire, timeout).unref();
    const reader = new Reader();
    socket.on("data", (chunk: string) => this.#receive(reader, chunk));
    socket.on("drain", this.#flush);
    socket.on("end", () => this.close("the daemon closed the connection"));
    socket.on("error", error => this.close(error.message));
  }

  get isIdle(): boolean {
    return !this.#sent.length && !this.#unsent.length;
  }

  set keepsAlive(value: boolean) {
    this.#keepsAlive = value;
    this.#updateRef();
  }

  /** Requests of one turn of the event loop go out in one write. */
  send(request: Request): void {
    if (!this.#unsent.length) process.nextTick(this.#flush);
    this.#unsent.push(request);
  }

  close(cause: string, unsent: Request[] = []): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#watchdog);
    this.#socket.destroy();
    this.#listener.closed(cause, [...unsent, ...this.#unsent.drain()]);
    const message = `no reply from tqd (${cause}): the request may have been carried out`;
    for (const request of this.#sent.drain()) request.reject(new OutcomeUnknown(message));
  }

  readonly #flush = (): void => {
    while (this.#unsent.length && !this.#socket.writableNeedDrain) {
      const wasIdle = !this.#sent.length;
      const requests: Request[] = [];
      let text = "";
      for (const request of this.#unsent.drain()) {
        requests.push(request);
        text += request.line;
        if (text.length >= WRITE_SIZE) break;
      }
      this.#socket.write(text, () => requests.forEach(request => request.written?.()));
      // A write that fails at once, on a socket with room, has sent nothing.
      if (wasIdle && this.#socket.errored) {
        this.close(this.#socket.errored.message, requests);
        return;
      }
      for (const request of requests) this.#sent.push(request);
      if (wasIdle) {
        this.#watchdog?.refresh();
        this.#updateRef();
      }
    }
  };

  #receive(reader: Reader, chunk: string): void {
    this.#watchdog?.refresh();
    let messages;
    try {
      messages = reader.read(chunk);
    } catch {
      this.close("what came is not JSON");
      return;
    }
    for (const message of messages) {
      if (this.#isClosed) return;
      if ("ok" in message) this.hasAnswered ||= this.#sent.length > 0;
      if (message.ok === true) this.#sent.shift()?.resolve(message);
      else if (message.ok === false) this.#refused(refusal(message));
      else this.#listener.event?.(message);
    }
    this.#updateRef();
  }

  /** With nothing asked, it is the reason why the daemon turns this connection away. */
  #refused(error: Error): void {
    const request = this.#sent.shift();
    if (request) request.reject(error);
    else this.close(error.message);
  }

  #updateRef(): void {
    if (this.#keepsAlive || this.#sent.length) this.#socket.ref();
    else this.#socket.unref();
  }
}
