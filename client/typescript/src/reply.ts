// What a model is told. The Go and Python clients give the same keys.

import type { OutcomeUnknown } from "./errors.js";
import { type Request, State } from "./gen/writ/v1/request_pb.js";
import type { Executed, Preview } from "./tool.js";

/** An answer for the model. `handle` is for Client.report, and JSON.stringify leaves it out. */
export type Reply<Result> =
  | {
    status: "preview"; text: string; preview?: string; confirm_token: string; expires_at: string; approval_url?: string;
    needs?: { quorum: number; group: string; exclude_requester: boolean; only_requester: boolean }[];
    request_id?: string; repeats?: string; repeats_state?: string;
  }
  | { status: "refused"; reason: string; message: string }
  | {
    status: "done"; result: Result; reported: boolean; answers?: { approver: string; comment: string }[];
    readonly handle?: string;
  }
  | { status: "unknown"; request_id: string; message: string; readonly handle?: string };

export function previewed({ text, token, expiresAt, approvalUrl, needs }: Preview, request?: Request): Reply<never> {
  return {
    status: "preview", text, preview: text, confirm_token: token, expires_at: expiresAt.toISOString(),
    approval_url: request?.url || approvalUrl || "",
    needs: needs.map((need) => ({
      quorum: need.quorum, group: need.group,
      exclude_requester: need.excludeRequester, only_requester: need.onlyRequester,
    })),
    ...(request && { request_id: request.id }),
    ...(request?.repeats && { repeats: request.repeats, repeats_state: `STATE_${State[request.repeatsState]}` }),
  };
}

export function done<Result>({ result, unreported, handle, answers = [] }: Executed<Result>): Reply<Result> {
  const said = answers.filter(({ comment }) => comment).map(({ approver, comment }) => ({ approver, comment }));
  return hide({ status: "done", result, reported: !unreported, ...(said.length > 0 && { answers: said }) }, { handle });
}

export function unknown({ requestId, message, handle }: OutcomeUnknown): Reply<never> {
  return hide({ status: "unknown", request_id: requestId, message }, { handle });
}

/** Adds properties that are not enumerable, so that JSON.stringify does not hand them to a model. */
export function hide<const T extends object>(holder: T, properties: Record<string, unknown>): T {
  for (const [name, value] of Object.entries(properties)) if (value) Object.defineProperty(holder, name, { value });
  return holder;
}
