import { randomUUID } from "node:crypto";

import { toJson } from "@bufbuild/protobuf";
import { durationFromMs, timestampDate } from "@bufbuild/protobuf/wkt";
import { type Client as Stub, createClient } from "@connectrpc/connect";

import { type AnyAction, type Effects, readAction, readEffects } from "./action.js";
import { type BudgetUse, budgetUses } from "./budget.js";
import type { CallOptions, Client, UserCallOptions } from "./client.js";
import { retry } from "./connection.js";
import { userHeaders } from "./credentials.js";
import { outcomes, undecided } from "./decision.js";
import { asError, cutShort, ExecutionFailed, OutcomeUnknown, Refusal, rethrow, Unverified } from "./errors.js";
import { DecisionService } from "./gen/writ/v1/decision_service_pb.js";
import { GrantSchema } from "./gen/writ/v1/receipt_pb.js";
import { type Answer, type Need, type Preview as PreviewMessage, State } from "./gen/writ/v1/request_pb.js";
import { done, hide, previewed, type Reply, unknown } from "./reply.js";
import { type Grant, verifyGrant } from "./verify.js";

/**
 * An action and what it would do. The same arguments in the same state must give the same plan, so
 * build it from those alone: no clock, and no wording of the model's that may vary.
 */
export interface Plan {
  action: AnyAction;
  effects: Effects;
}

/** Leave to execute once. */
export interface Approved extends CallOptions {
  /** What the person approved. Make the change conditional on its state. */
  effects: Required<Effects>;
  /** The verified grant, for a back end that checks it again. */
  grant: Grant;
  /** For Client.release, if the grant was charged to budgets. Keep it from the model. */
  readonly chargeId?: string;
  /** What the approvers said, with their comments. The grant's signature does not cover it. */
  readonly answers?: Answer[];
  /** For Client.report. Store it before the work, and the outcome can be reported even after a crash. */
  readonly handle?: string;
}

export interface ToolOptions<Args, Result> {
  mandateId: string;
  /** What would happen. Both phases call it, so it must change nothing. */
  plan: (args: Args, options: CallOptions) => Plan | Promise<Plan>;
  /** Do it. It is called only with a verified grant. */
  execute: (args: Args, approved: Approved) => Result | Promise<Result>;
  /** How long a preview's token lasts. Without it, the server decides. */
  ttlMs?: number;
  /** Has `call` put every dry run in the approvers' inbox. By default, only one with no link goes there. */
  notifyApprovers?: boolean;
  /** Another name for notifyApprovers. */
  inbox?: boolean;
}

/** What a dry run gives back. Whatever the mandate said, it needs a person's approval. */
export interface Preview {
  /** The preview in plain words, for a chat. */
  text: string;
  /** What the model hands back to confirm. It does not show that anyone agreed. */
  token: string;
  expiresAt: Date;
  /** A page on which a person can answer. */
  approvalUrl?: string;
  /** The verified claims of the user whose token came with the call, as JSON. */
  userJson?: string;
  /** The totals that a grant would charge. */
  budgets?: BudgetUse[];
  /** Who must approve. */
  needs: Need[];
  /** The preview as ApprovalService takes it. */
  message: PreviewMessage;
}

export interface Executed<Result> {
  result: Result;
  /** Why the server could not be told. The result is real, and the history shows "outcome unknown". */
  unreported?: Error;
  /** With `unreported`: for Client.report. Do not execute again. */
  readonly handle?: string;
  /** What the approvers said, with their comments. */
  readonly answers?: Answer[];
}

/** The arguments that a model gives beside the tool's own. */
export interface Phase {
  dry_run?: boolean | null;
  confirm_token?: string | null;
}

/** The JSON Schema of Phase's properties, to put beside those of a tool's own arguments. */
export const phaseProperties = {
  dry_run: {
    type: "boolean",
    default: true,
    description: "True changes nothing and returns a preview to show to the person. Send false only after they have approved it.",
  },
  confirm_token: { type: "string", description: "The preview's confirm_token, copied exactly. Required when dry_run is false." },
} as const;

/** Does something that cannot be undone, in two phases. It keeps nothing between them, so they may run in different processes. */
export class Tool<Args, Result> {
  readonly #client: Client;
  readonly #rpc: Stub<typeof DecisionService>;
  readonly #options: ToolOptions<Args, Result>;

  constructor(client: Client, options: ToolOptions<Args, Result>) {
    if (!options.mandateId) throw new TypeError("a tool needs a mandateId");
    this.#client = client;
    this.#rpc = createClient(DecisionService, client.transport);
    this.#options = { ...options };
  }

  /** The handler for a model's call. It previews unless dry_run is false, and returns a refusal where confirm would throw it. */
  async call(input: Args & Phase, options: UserCallOptions = {}): Promise<Reply<Result>> {
    const { dry_run, confirm_token, ...rest } = input;
    const args = rest as Args;
    if (typeof (dry_run ?? true) !== "boolean") throw new TypeError("dry_run must be true or false");
    try {
      if (dry_run !== false) return await this.#dryRun(args, options);
      return done(await this.confirm(args, confirm_token ?? "", options));
    } catch (error) {
      if (error instanceof Refusal) return { status: "refused", reason: error.reason, message: error.message };
      if (error instanceof OutcomeUnknown) return unknown(error); // A model that is shown a timeout tries again.
      throw error;
    }
  }

  async #dryRun(args: Args, { signal, userToken }: UserCallOptions): Promise<Reply<Result>> {
    const preview = await this.preview(args, { signal, userToken });
    const notify = this.#options.notifyApprovers ?? this.#options.inbox;
    const request = notify || !preview.approvalUrl ? await this.#client.requestApproval(preview, { signal }) : undefined;
    if (request?.state === State.REJECTED) {
      const comments = request.answers.filter(({ approved }) => !approved).map(({ comment }) => comment);
      throw new Refusal("REJECTED", ["an approver said no.", ...comments].join(" ").trim());
    }
    return previewed(preview, request);
  }

  /** Says what confirm would do, and changes nothing. If the mandate denies the action, it throws a Refusal. */
  async preview(args: Args, { signal, userToken }: UserCallOptions = {}): Promise<Preview> {
    const { mandateId, ttlMs, plan } = this.#options;
    const { action, effects } = await plan(args, { signal });
    const ttl = ttlMs === undefined ? undefined : durationFromMs(ttlMs);
    const request = { mandateId, actionJson: readAction(action).text, effects: readEffects(effects).effects, ttl };
    const headers = userHeaders(userToken);
    const { decision, preview, text, approvalUrl, needs } = await this.#rpc.preview(request, { signal, headers }).catch(rethrow);
    if (!decision || !outcomes[decision.outcome]) throw undecided(decision).error;
    if (outcomes[decision.outcome] === "deny") throw new Refusal("DENIED", decision.reason);
    if (!preview?.confirmToken || !preview.expiresAt) throw new Error("the server's preview has no token");
    return {
      text, token: preview.confirmToken, expiresAt: timestampDate(preview.expiresAt),
      approvalUrl: approvalUrl || undefined, userJson: preview.userJson || undefined, message: preview,
      budgets: budgetUses(decision.budgets), needs,
    };
  }

  /**
   * Works out the plan again and executes it if a person approved exactly that. It never waits for
   * a person. Whatever it throws, apart from ExecutionFailed and OutcomeUnknown, means that nothing was executed.
   * It needs no userToken, but one that is given must be the same user's and still good.
   */
  async confirm(args: Args, token: string, { signal, userToken }: UserCallOptions = {}): Promise<Executed<Result>> {
    if (typeof token !== "string" || token === "") throw new Refusal("TOKEN_INVALID", "there is no confirm_token: make a dry run first");
    const { mandateId, plan, execute } = this.#options;
    const planned = await plan(args, { signal });
    const action = readAction(planned.action);
    const { effects, digest: effectsDigest } = readEffects(planned.effects);

    const headers = userHeaders(userToken);
    const attemptId = randomUUID();
    const preview = { mandateId, actionJson: action.text, effects, confirmToken: token };
    const { grant: given, chargeId, answers } = await retry(() => this.#rpc.confirm({ preview, attemptId }, { signal, headers }), signal).catch(rethrow);
    if (!given) throw new Unverified("the server's answer has no grant");

    const handle = `${given.requestId}:${attemptId}`;
    // A report takes no signal: the outcome is known by then, and a cancellation must not lose it.
    const report = (succeeded: boolean, detail?: string): Promise<Error | undefined> =>
      this.#client.report(handle, { succeeded, detail }).then(() => undefined, asError);

    let grant: Grant;
    try {
      const keys = await retry(() => this.#client.trustedKeys(given.kid, { signal }), signal);
      grant = verifyGrant({ keys, mandateId }, toJson(GrantSchema, given), action.digest, effectsDigest);
      signal?.throwIfAborted();
    } catch (error) {
      await report(false, `not executed: ${error instanceof Unverified ? error.message : "the call was cancelled, or the keys could not be fetched"}`);
      throw error;
    }

    let result: Result;
    try {
      result = await execute(args, hide({ effects, grant, signal }, { answers, chargeId, handle }));
    } catch (error) {
      if (signal?.aborted || cutShort(error)) throw new OutcomeUnknown(error, handle);
      // The message stays out of the history, since it could hold a secret.
      const unreported = await report(false, `the tool threw ${String(asError(error).name).slice(0, 100)}`);
      throw new ExecutionFailed(error, unreported, unreported && handle);
    }
    const unreported = await report(true);
    return hide({ result, unreported }, { answers, handle: unreported && handle });
  }
}
