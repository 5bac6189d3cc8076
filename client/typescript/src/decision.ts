import { type BudgetUse, budgetUses, withCharge } from "./budget.js";
import { asError, Refusal } from "./errors.js";
import { type Decision as Message, Outcome } from "./gen/writ/v1/decision_pb.js";
import type { Receipt } from "./verify.js";

interface Grounds {
  /** What gave the answer, such as "clause", "default", or the client's "call_failed" and "unverified". */
  code: string;
  /** The cause, for a person. */
  reason: string;
  clause?: string;
  clauseNote?: string;
  /** The totals that the action was charged to, or would be. */
  budgets?: BudgetUse[];
}

/** The one answer that lets an action go ahead. Its receipt is verified. */
export interface Permitted extends Grounds {
  permitted: true;
  outcome: "permit";
  receipt: Receipt;
  /** For Client.release, if the permit was charged to budgets. Keep it from the model. */
  readonly chargeId?: string;
}

export interface NotPermitted extends Grounds {
  permitted: false;
  outcome: "deny" | "escalate" | "error";
  /** The verified receipt. An error has none. */
  receipt?: Receipt;
  /** A Refusal for a denial or an escalation, and otherwise whatever went wrong. */
  error: Error;
}

export type Decision = Permitted | NotPermitted;

export const outcomes: Partial<Record<Outcome, Receipt["outcome"]>> = {
  [Outcome.PERMIT]: "permit",
  [Outcome.DENY]: "deny",
  [Outcome.ESCALATE]: "escalate",
};

/** Takes the outcome and the clause from the receipt, since only that is signed. */
export function decided({ code, reason, clauseNote, budgets, chargeId }: Message, receipt: Receipt): Decision {
  const { outcome, clause } = receipt;
  const grounds = { code, reason, clause, clauseNote: clauseNote || undefined, budgets: budgetUses(budgets), receipt };
  if (outcome === "permit") return withCharge<Permitted>({ permitted: true, outcome, ...grounds }, chargeId);
  return { permitted: false, outcome, ...grounds, error: new Refusal(outcome === "deny" ? "DENIED" : "NEEDS_APPROVAL", reason) };
}

export function failed(code: string, thrown: unknown): NotPermitted {
  const error = asError(thrown);
  return { permitted: false, outcome: "error", code, reason: error.message, error };
}

/** The answer to give for a reply with no outcome among `outcomes`. */
export function undecided(message: Message | undefined): NotPermitted {
  if (message?.outcome === Outcome.ERROR) return failed(message.code, new Error(message.reason));
  return failed("unverified", new Error("the server's answer has no outcome that this client knows"));
}
