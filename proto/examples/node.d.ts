// The parts of Node that debounce.js uses, for the type checker: Node ships no types of its own.

declare module "net" {
  interface Socket {
    write(text: string): boolean;
    end(): Socket;
  }
  function connect(path: string): Socket;
}

declare module "readline" {
  import { Socket } from "net";
  interface Interface {
    on(event: "line", listener: (line: string) => void): Interface;
  }
  function createInterface(options: { input: Socket }): Interface;
}

declare const process: { env: Record<string, string | undefined>; exitCode?: number };
declare const console: { log(...values: unknown[]): void };
declare function require(name: string): unknown;
