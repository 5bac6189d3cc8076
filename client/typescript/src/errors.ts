import { Code, ConnectError } from "@connectrpc/connect";

/** Why an action may not go ahead. A newer server may give others. */
export type Reason =
  | "DENIED" | "NEEDS_APPROVAL"
  | "TOKEN_INVALID" | "ACTION_CHANGED" | "ALREADY_USED" | "EFFECTS_CHANGED" | "TOKEN_EXPIRED" | "NOW_DENIED" | "REJECTED" | "APPROVAL_PENDING"
  | (string & {});

/** A definite no, as opposed to a failure to get an answer. Its message can be passed on to the model. */
export class Refusal extends Error {
  override name = "Refusal";

  constructor(readonly reason: Reason, message: string) {
    super(message);
  }
}

/** A receipt or a grant that could be read and does not hold. */
export class Unverified extends Error {
  override name = "Unverified";
}

/** A tool's `execute` ran and threw `cause`. The approval is spent, and the work may be partly done. */
export class ExecutionFailed extends Error {
  override name = "ExecutionFailed";

  /** If the server could not be told, `unreported` is why, and `handle` is for Client.report. */
  constructor(cause: unknown, readonly unreported?: Error, readonly handle?: string) {
    super("the action was approved and tried, and it failed", { cause });
  }
}

/**
 * The action may have happened, and nothing was reported. A tool throws it when `execute` times out or is cancelled,
 * or itself throws one because it cannot tell. Keep `handle`, and give it to Client.report once you know.
 */
export class OutcomeUnknown extends ExecutionFailed {
  override name = "OutcomeUnknown";
  override message =
    "The action was started, and nobody knows whether it happened. Do not try it again. Tell the person.";
  declare readonly handle: string;
  /** The request, which stays GRANTED until it is reported or an approver settles it. */
  readonly requestId: string;

  constructor(cause?: unknown, handle = "") {
    super(cause, undefined, handle);
    this.requestId = handle.split(":")[0] ?? "";
  }
}

/** Whether an execution stopped waiting for its work, which may then have gone on without it. */
export function cutShort(thrown: unknown): boolean {
  const chain = new Set([thrown]);
  for (const link of chain) {
    if (link instanceof OutcomeUnknown) return true;
    if (typeof link !== "object" || link === null) continue;
    const { name, code, cause } = link as { name?: unknown; code?: unknown; cause?: unknown };
    if (name === "ConnectError" && (code === Code.DeadlineExceeded || code === Code.Canceled)) return true;
    // Libraries share no class for this, but they do share the words.
    const words = [name, code, link.constructor?.name].filter((word) => typeof word === "string");
    if (/timed?_?out|abort|cancel/i.test(words.join())) return true;
    for (const behind of link instanceof AggregateError ? link.errors : [cause]) chain.add(behind);
  }
  return false;
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error("something other than an Error was thrown", { cause: thrown });
}

/** Throws a server's refusal, whose reason begins its message, as a Refusal, and anything else as it is. */
export function rethrow(error: unknown): never {
  if (error instanceof ConnectError && (error.code === Code.FailedPrecondition || error.code === Code.PermissionDenied)) {
    const [, reason, message] = /^([A-Z_]+): (.+)/s.exec(error.rawMessage) ?? [];
    if (reason && message) throw new Refusal(reason, message);
  }
  throw error;
}
