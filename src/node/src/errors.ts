import type { Duration, Message } from "./types.js";

/** The base of this package's errors. A value that cannot be sent gives a TypeError instead. */
export class TqdError extends Error {
  override name = this.constructor.name;
  /** From `scheduleMany`: the ids of the leading jobs that were confirmed before the error. */
  declare scheduled?: number[];
}

/** The daemon cannot be reached. Nothing was sent, so it is safe to try again. */
export class Unavailable extends TqdError {}

/** The request was sent and no reply came. It may or may not have been carried out. */
export class OutcomeUnknown extends TqdError {}

/** Too many requests are waiting for their replies. This one was not sent. */
export class Overloaded extends TqdError {}

/** The daemon refused the request, which had no effect. */
export class Refused extends TqdError {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

/** A field is unknown, missing, out of range or at odds with another. */
export class BadRequest extends Refused {}
/** A value is over its size limit. */
export class TooLarge extends Refused {}
/** A limit on memory or connections is reached. */
export class QuotaExceeded extends Refused {}
/** The request names another user, or a group that the caller is not in. */
export class Forbidden extends Refused {}
/** The disk is full or failing. */
export class StorageFailed extends Refused {}

/** Thrown by a handler: the job has failed, and another attempt would not help. */
export class GiveUp extends Error {
  override name = "GiveUp";
}

/** Thrown by a handler: this attempt has failed, and the next is to come `after` a while. */
export class Retry extends Error {
  override name = "Retry";
  readonly after: Duration | undefined;

  constructor(reason?: string, options: { after?: Duration; cause?: unknown } = {}) {
    super(reason, options);
    if (typeof options !== "object") throw new TypeError("write new Retry(reason, { after })");
    this.after = options.after;
  }
}

/** Thrown by a handler: put the job back, with no attempt counted. */
export class Later extends Error {
  override name = "Later";

  constructor(readonly after: Duration) {
    super();
    // Without a delay, the job would come straight back, for ever.
    if (!["number", "string"].includes(typeof after)) throw new TypeError("Later needs a duration");
  }
}

const byCode: Record<string, typeof Refused> = {
  bad_json: BadRequest,
  bad_request: BadRequest,
  unknown_op: BadRequest,
  too_large: TooLarge,
  quota_exceeded: QuotaExceeded,
  forbidden: Forbidden,
  storage_failed: StorageFailed,
};

export function refusal(reply: Message): Refused {
  const code = reply.error as string;
  return new (byCode[code] ?? Refused)(reply.message as string, code);
}

/** Whether the daemon's state is the cause, so that the same request can succeed later. */
export function mayPass(error: Refused): boolean {
  return error instanceof QuotaExceeded || error instanceof StorageFailed;
}
