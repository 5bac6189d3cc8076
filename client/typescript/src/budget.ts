import { durationMs, timestampDate } from "@bufbuild/protobuf/wkt";

import type { BudgetUse as Message } from "./gen/writ/v1/budget_pb.js";
import { hide } from "./reply.js";

/** One total of a budget, and what an action adds to it. Numbers are exact decimals. */
export interface BudgetUse {
  budget: string;
  /** Which of the budget's totals this is. */
  per: Record<string, string>;
  /** The total without the action. */
  before: string;
  /** The total with the action, if it is charged. */
  after: string;
  max: string;
  /** Absent for a budget that counts actions. */
  currency?: string;
  windowMs: number;
  /** Whether after is past max. */
  over: boolean;
  /** When a refused action will fit, if it ever can. */
  roomAt?: Date;
}

export function budgetUses(uses: Message[]): BudgetUse[] | undefined {
  if (uses.length === 0) return undefined;
  return uses.map(({ budget, per, before, after, max, currency, window, over, roomAt }) => ({
    budget, per, before, after, max, currency: currency || undefined, over,
    windowMs: window ? durationMs(window) : 0, roomAt: roomAt && timestampDate(roomAt),
  }));
}

/** The id is not enumerable, so that JSON.stringify does not hand it to a model. */
export function withCharge<T extends object>(holder: T, chargeId: string): T {
  return hide(holder, { chargeId });
}
