import { type AnyAction, readAction, readEffects } from "./action.js";
import { withCharge } from "./budget.js";
import type { CallOptions, Client, WaitOptions } from "./client.js";
import { asError, cutShort, ExecutionFailed, OutcomeUnknown, Refusal } from "./errors.js";
import { type Request, State } from "./gen/writ/v1/request_pb.js";
import { canonicalJson, type Json, readObject, refuseRest } from "./json.js";
import { type Approved, Tool, type ToolOptions } from "./tool.js";
import type { Grant, Receipt } from "./verify.js";

/** Leave to execute: a grant if a person approved, and a receipt if the mandate permits. Either is verified. */
export interface Allowed extends Omit<Approved, "grant"> {
  grant?: Grant;
  receipt?: Receipt;
}

export interface GuardedOptions<Args> extends Pick<ToolOptions<Args, unknown>, "mandateId" | "plan" | "ttlMs"> {
  /** Do it. What it returns goes to the model, as JSON. */
  execute: (args: Args, allowed: Allowed) => unknown;
  /** The token of the user whom the calls are for. Resuming needs none. */
  userToken?: string;
  /** Is given what `execute` threw, which the model is not shown. */
  onError?: (error: ExecutionFailed) => void;
}

/** How a call stands, for the model. */
export type Outcome =
  | { status: "done"; result?: Json; message?: string }
  | { status: "pending"; writ_request_id: string; approval_url?: string; message: string }
  | { status: "refused"; reason: string; message: string }
  | { status: "failed"; message: string }
  | { status: "unknown"; writ_request_id?: string; message: string };

const failed: Outcome = { status: "failed", message: "This was tried, and it failed. It may be partly done." };

/** A tool that a framework calls once, and that may end in another process. It holds no state. */
export class Guarded<Args> {
  readonly #client: Client;
  readonly #options: GuardedOptions<Args>;
  readonly #tool: Tool<Args, unknown>;

  constructor(client: Client, options: GuardedOptions<Args>) {
    const { mandateId, plan, execute, ttlMs, userToken, onError, ...rest } = options;
    refuseRest(rest, "a guarded tool's options");
    this.#client = client;
    this.#options = { mandateId, plan, execute, ttlMs, userToken, onError };
    this.#tool = new Tool(client, { mandateId, plan, execute });
  }

  /**
   * Executes what the mandate permits, and asks for approval of what it escalates. It never takes a grant: the
   * request's id has to be saved first, or a crash would leave nothing to show that the action may have run.
   * `earlier` has the conversation's requests that had no outcome when last seen.
   */
  async start(args: Args, earlier: readonly string[], { signal }: CallOptions): Promise<Outcome> {
    const { mandateId, plan, execute, ttlMs, userToken } = this.#options;
    const planned = await plan(args, { signal });
    const { effects } = readEffects(planned.effects);
    for (const id of new Set(earlier)) {
      const why = repeats(planned.action, await this.#client.status(id, { signal }));
      if (why) return refused(new Refusal("REPEATED", `an earlier call for this ${why}. Do not try it again.`));
    }

    const decision = await this.#client.check(mandateId, planned.action, { signal, userToken });
    if (decision.permitted) {
      const allowed = withCharge({ effects, receipt: decision.receipt, signal }, decision.chargeId ?? "");
      try {
        return done(await execute(args, allowed));
      } catch (error) {
        return this.#threw(signal?.aborted || cutShort(error) ? new OutcomeUnknown(error) : new ExecutionFailed(error));
      }
    }
    try {
      if (decision.outcome !== "escalate") throw decision.error;
      const tool = new Tool(this.#client, { mandateId, ttlMs, execute, plan: () => planned });
      return standing(await this.#client.requestApproval(await tool.preview(args, { signal, userToken }), { signal }));
    } catch (error) {
      return refused(error);
    }
  }

  /** Executes if the request is approved, and otherwise says how it stands. If it throws, nothing was executed. */
  async follow(args: () => Promise<Args>, id: string, { waitMs = 0, signal }: WaitOptions): Promise<Outcome> {
    const end = Date.now() + waitMs;
    let request = await this.#client.status(id, { signal });
    // One answer ends a wait, and a quorum takes several.
    while (request.state === State.PENDING && Date.now() < end) {
      request = await this.#client.status(id, { waitMs: end - Date.now(), signal });
    }
    if (request.state !== State.APPROVED) return standing(request);
    try {
      // Each confirm is an attempt of its own, so the server gives no run a grant that another had.
      return done((await this.#tool.confirm(await args(), request.preview?.confirmToken ?? "", { signal })).result);
    } catch (error) {
      if (error instanceof ExecutionFailed) return this.#threw(error, id);
      // Another run may have taken the grant meanwhile, and "not done" would then be false.
      const latest = await this.#client.status(id, { signal });
      return latest.state === State.APPROVED ? refused(error) : standing(latest);
    }
  }

  #threw(error: ExecutionFailed, id?: string): Outcome {
    this.#options.onError?.(error);
    return error instanceof OutcomeUnknown ? unknown(id) : failed;
  }
}

/** The states in which a request has led to an execution, or still may. */
const unrepeatable: Partial<Record<State, string>> = {
  [State.PENDING]: "waits for approval",
  [State.APPROVED]: "is approved, and will run",
  [State.GRANTED]: "was started, and its outcome is unknown",
  [State.SUCCEEDED]: "was done",
};

/** Says why an action must not follow an earlier request. Effects do not count, since an execution changes them. */
function repeats(action: AnyAction, { state, preview }: Request): string | undefined {
  const operation = (text: string): string => canonicalJson(readObject(text, "an action").operation ?? null);
  // An execution whose text was erased could have been of anything.
  const earlier = preview?.actionJson;
  const same = earlier ? operation(earlier) === operation(readAction(action).text) : state === State.GRANTED;
  return same ? unrepeatable[state] : undefined;
}

function standing({ id, state, url, answers }: Request): Outcome {
  switch (state) {
    case State.PENDING:
    case State.APPROVED:
      return {
        status: "pending", writ_request_id: id, approval_url: url || undefined,
        message: "Not done yet. A person has been asked to approve it.",
      };
    case State.SUCCEEDED:
      return { status: "done", message: "This was done. Its result was not kept." };
    case State.FAILED:
      return failed;
    case State.REJECTED: {
      const comments = answers.filter((answer) => !answer.approved).map((answer) => answer.comment);
      return refused(new Refusal("REJECTED", ["an approver said no.", ...comments].join(" ").trim()));
    }
    case State.EXPIRED:
      return refused(new Refusal("TOKEN_EXPIRED", "the request expired"));
    case State.WITHDRAWN:
      return refused(new Refusal("TOKEN_EXPIRED", "the request was withdrawn"));
    default:
      return unknown(id);
  }
}

function unknown(id?: string): Outcome {
  return { status: "unknown", writ_request_id: id, message: new OutcomeUnknown().message };
}

/** Throws anything but a definite no. */
function refused(error: unknown): Outcome {
  if (error instanceof Refusal) return { status: "refused", reason: error.reason, message: error.message };
  throw error;
}

/** The work is done whatever it returned, so a result that is not JSON must not read as a failure. */
function done(result: unknown): Outcome {
  try {
    const digits = (_: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value);
    return { status: "done", result: JSON.parse(JSON.stringify(result ?? null, digits)) as Json };
  } catch (error) {
    return { status: "done", message: `This was done. Its result is not JSON (${asError(error).name}).` };
  }
}
