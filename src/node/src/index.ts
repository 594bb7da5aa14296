export { Client } from "./client.js";
export {
  BadRequest,
  Forbidden,
  GiveUp,
  Later,
  OutcomeUnknown,
  Overloaded,
  QuotaExceeded,
  Refused,
  Retry,
  StorageFailed,
  TooLarge,
  TqdError,
  Unavailable,
} from "./errors.js";
export * from "./types.js";
