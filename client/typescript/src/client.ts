import { randomUUID } from "node:crypto";

import { type MessageInitShape, toJson } from "@bufbuild/protobuf";
import { type Duration, durationFromMs } from "@bufbuild/protobuf/wkt";
import { type Client as Stub, createClient, type Transport } from "@connectrpc/connect";

import { type AnyAction, mandateDigest, readAction } from "./action.js";
import { connect, type Connection, type ConnectionConfig, maxTimerMs, retry } from "./connection.js";
import { userHeaders } from "./credentials.js";
import { decided, type Decision, failed, outcomes, undecided } from "./decision.js";
import { asError, rethrow, Unverified } from "./errors.js";
import { type CheckRequestSchema, DecisionService } from "./gen/writ/v1/decision_service_pb.js";
import { ReceiptSchema } from "./gen/writ/v1/receipt_pb.js";
import type { Preview as PreviewMessage, Request } from "./gen/writ/v1/request_pb.js";
import { canonicalJson, type JsonObject, type JsonText, readObject, TooLarge } from "./json.js";
import { type Key, readKeys } from "./keys.js";
import { type VerifierOptions, verifyReceipt } from "./verify.js";

/** How long fetched keys are trusted, and so how long a revoked one can be. */
const keysMaxAgeMs = 60_000;

export interface Config extends ConnectionConfig {
  /** Pins the keys that may sign. Without it, the client asks the server for them. */
  keys?: readonly Key[];
  /**
   * Asks for receipts that share one signature with the answers that are ready with them, which costs a
   * busy server less. Whoever is handed such a receipt needs a verifier that knows its type.
   */
  sharedSignature?: boolean;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface WaitOptions extends CallOptions {
  /** How long to wait for a person. */
  waitMs?: number;
}

export interface UserCallOptions extends CallOptions {
  /** The token of the user whom this one call is for. The action's onBehalfOf must be their name. */
  userToken?: string;
}

export interface CheckOptions extends UserCallOptions {
  /**
   * For a caller that retries by itself. For 15 minutes, the same action under the same id is not charged to a
   * budget again, so an id must stand for one execution. Without it, the client makes one.
   */
  attemptId?: string;
}

/** A connection to a server. It connects on first use, and again whenever the connection breaks or goes silent. */
export class Client {
  /** Sends the key, for use with the generated stubs. Nothing that comes back through it is verified. */
  readonly transport: Transport;
  readonly #connection: Connection;
  readonly #rpc: Stub<typeof DecisionService>;
  readonly #pinned: boolean;
  readonly #sharedSignature: boolean;
  #keys: readonly Key[];
  #fetched = 0;

  constructor({ keys, sharedSignature = false, ...config }: Config = {}) {
    if (typeof sharedSignature !== "boolean") throw new TypeError("sharedSignature must be true or false");
    this.#sharedSignature = sharedSignature;
    this.#pinned = keys !== undefined;
    this.#keys = this.#pinned ? readKeys(keys) : [];
    this.#connection = connect(config);
    this.transport = this.#connection.transport;
    this.#rpc = createClient(DecisionService, this.transport);
  }

  /**
   * Decides an action under a mandate that the operator loaded. It never rejects: any failure is the
   * outcome "error". A permit counts only with a live receipt for this action and this mandate.
   */
  check(mandateId: string, action: AnyAction, options?: CheckOptions): Promise<Decision> {
    // From JavaScript the id may be undefined, which must not read as "any mandate".
    return this.#check({ mandateId }, { mandateId: mandateId ?? "" }, action, options);
  }

  /** Is check under a mandate given as an object or as JSON. The receipt has to name its digest. */
  async checkInline(mandate: JsonObject | JsonText, action: AnyAction, options?: UserCallOptions): Promise<Decision> {
    try {
      const mandateText = canonicalJson(readObject(mandate, "a mandate"));
      return await this.#check({ mandateText }, { mandateDigest: mandateDigest(mandateText), allowInline: true }, action, options);
    } catch (cause) {
      return failed("invalid_mandate", new Error(`the mandate cannot be read as JSON (parse YAML first): ${asError(cause).message}`, { cause }));
    }
  }

  async #check(
    source: MessageInitShape<typeof CheckRequestSchema>, trust: Omit<VerifierOptions, "keys">, action: AnyAction, options?: CheckOptions,
  ): Promise<Decision> {
    let sent: ReturnType<typeof readAction>;
    try {
      sent = readAction(action);
    } catch (error) {
      return failed(error instanceof TooLarge ? "too_large" : "unreadable", error);
    }
    try {
      const call = { signal: options?.signal, headers: userHeaders(options?.userToken) };
      const attemptId = options?.attemptId || randomUUID();
      const request = { ...source, actionJson: sent.text, attemptId, sharedSignature: this.#sharedSignature };
      const { decision } = await this.#rpc.check(request, call);
      const outcome = decision && outcomes[decision.outcome];
      if (!outcome) return undecided(decision);
      if (!decision.receipt) throw new Unverified("the server's answer has no receipt");
      const keys = await this.trustedKeys(decision.receipt.kid, options);
      return decided(decision, verifyReceipt({ ...trust, keys }, toJson(ReceiptSchema, decision.receipt), sent.digest, outcome));
    } catch (error) {
      return failed(error instanceof Unverified ? "unverified" : "call_failed", error);
    }
  }

  /**
   * Returns the keys to verify with. Unless they are pinned, they are fetched again after a minute, or for
   * an unknown kid. The new set replaces the old, so a key that the server dropped is trusted no more.
   */
  async trustedKeys(kid?: string, { signal }: CallOptions = {}): Promise<readonly Key[]> {
    const now = Date.now();
    if (!this.#pinned && (Math.abs(now - this.#fetched) >= keysMaxAgeMs || !this.#keys.some((key) => key.kid === kid))) {
      this.#keys = readKeys((await this.#rpc.getKeys({}, { signal })).keys);
      this.#fetched = now;
    }
    return this.#keys;
  }

  /**
   * Puts a preview in the approvers' inbox. It returns the request once it is answered or waitMs is
   * up, so read its state. Asking again finds the same request. It takes no user's token, which could
   * expire during the wait: the preview has the verified claims.
   */
  requestApproval(preview: { message: PreviewMessage }, options: WaitOptions = {}): Promise<Request> {
    return this.#request((wait, call) => this.#rpc.requestApproval({ preview: preview.message, wait }, call), options);
  }

  /** Returns a request of this caller's. A pending one is awaited for waitMs, or until its next answer. */
  status(requestId: string, options: WaitOptions = {}): Promise<Request> {
    return this.#request((wait, call) => this.#rpc.getStatus({ requestId, wait }, call), options);
  }

  /** Ends a request of this caller's. After its grant, that is a Refusal. Asking again is allowed. */
  withdraw(requestId: string, { signal }: CallOptions = {}): Promise<Request> {
    return this.#request((_, call) => this.#rpc.withdraw({ requestId }, call), { signal });
  }

  /** Says how an execution went, however late and from any process. Repeating it is harmless. */
  async report(
    handle: string, outcome: { succeeded: boolean; detail?: string }, { signal }: CallOptions = {},
  ): Promise<void> {
    const [, requestId, attemptId] = /^([^:]+):(.+)$/.exec(String(handle).trim()) ?? [];
    if (!requestId) throw new TypeError("that is not the handle of an execution");
    const { succeeded, detail } = outcome;
    if (typeof succeeded !== "boolean") throw new TypeError("succeeded must be true or false");
    await retry(() => this.#rpc.report({ requestId, attemptId, succeeded, detail }, { signal }), signal);
  }

  async #request(
    send: (wait: Duration, call: CallOptions & { timeoutMs: number }) => Promise<{ request?: Request }>,
    { waitMs = 0, signal }: WaitOptions,
  ): Promise<Request> {
    const { timeoutMs } = this.#connection;
    const end = Date.now() + Math.min(waitMs, maxTimerMs - timeoutMs);
    const { request } = await retry(() => {
      const left = Math.max(Math.round(end - Date.now()), 0);
      return send(durationFromMs(left), { signal, timeoutMs: timeoutMs + left });
    }, signal).catch(rethrow);
    if (!request) throw new Error("the server's answer has no request");
    return request;
  }

  /**
   * Gives a charge back to its budgets, for work that certainly did not happen. Repeating it frees
   * nothing, and with no id there is nothing to release.
   */
  async release(chargeId: string | undefined, { signal }: CallOptions = {}): Promise<void> {
    if (chargeId) await retry(() => this.#rpc.release({ chargeId }, { signal }), signal).catch(rethrow);
  }

  /** Drops the connection. An idle one does not keep the process alive. */
  close(): void {
    this.#connection.close();
  }
}
