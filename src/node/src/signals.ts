// Stops workers gracefully on SIGINT and SIGTERM. One pair of listeners serves them all.

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
const stops = new Set<() => void>();

function release(): void {
  for (const signal of SIGNALS) process.off(signal, stopAll);
}

function stopAll(): void {
  release(); // a second signal ends the process
  for (const stop of stops) stop();
  stops.clear();
}

/** For before anything is started, which nothing could stop if `onStop` threw. */
export function requireSignal(signal: unknown): void {
  if (signal && typeof (signal as Partial<AbortSignal>).addEventListener !== "function")
    throw new TypeError("signal must be an AbortSignal, such as an AbortController's `signal`");
}

/** Returns the function that undoes this. */
export function onStop(signal: AbortSignal | undefined, stop: () => void): () => void {
  if (signal) {
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    return () => signal.removeEventListener("abort", stop);
  }
  if (!stops.size) for (const name of SIGNALS) process.on(name, stopAll);
  stops.add(stop);
  return () => {
    if (stops.delete(stop) && !stops.size) release();
  };
}
