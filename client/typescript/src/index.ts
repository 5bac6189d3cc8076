/**
 * Calls a Writ server and checks what it signs.
 *
 * Before an ordinary action, call Client.check and go ahead only if the decision is `permitted`.
 * For an action that cannot be undone, make a Tool. A back end that is handed a receipt or a grant
 * checks it offline with a Verifier.
 *
 * Everything here fails closed. No failure reads as a permit, and a permit or a grant counts only
 * when its signature covers the very action that was sent.
 *
 * @module
 */

export { type Action, type AnyAction, type Effects, type Kind, mandateDigest } from "./action.js";
export type { BudgetUse } from "./budget.js";
export { type CallOptions, type CheckOptions, Client, type Config, type UserCallOptions, type WaitOptions } from "./client.js";
export type { Decision, NotPermitted, Permitted } from "./decision.js";
export { ExecutionFailed, OutcomeUnknown, type Reason, Refusal, Unverified } from "./errors.js";
export { type Answer, type Need, type Request, State } from "./gen/writ/v1/request_pb.js";
export { canonicalJson, type Json, type JsonObject, type JsonText, parseJson } from "./json.js";
export { type Key, parseKeys } from "./keys.js";
export type { Reply } from "./reply.js";
export { type Approved, type Executed, type Phase, phaseProperties, type Plan, type Preview, Tool, type ToolOptions } from "./tool.js";
export { type Grant, type Receipt, Verifier, type VerifierOptions } from "./verify.js";
