/**
 * Guards a tool of the Vercel AI SDK.
 *
 * A guarded tool runs at once if the mandate permits its action. If a person must approve, its result names the
 * request, and `resume` later puts the outcome in that result's place. So the messages are all that a run has to keep.
 *
 * The messages are trusted for nothing: they say which request to look at, and only a verified permit or grant leads
 * to an execution. The SDK's own approvals are not used, as whoever sends the messages can write one.
 *
 * @module
 */

import {
  asSchema, type FlexibleSchema, type JSONValue, type ModelMessage, type Tool, type ToolResultPart, type ToolSet,
} from "ai";

import type { Client, WaitOptions } from "./client.js";
import { asError } from "./errors.js";
import { Guarded, type GuardedOptions, type Outcome } from "./guarded.js";
import { isPlain } from "./json.js";

export type { Allowed, Outcome } from "./guarded.js";

export interface GuardOptions<Args> extends GuardedOptions<Args> {
  description?: string;
  inputSchema: FlexibleSchema<Args>;
}

export interface Resumed {
  /** The messages, with every outcome that is known. Save them. */
  messages: ModelMessage[];
  /** The ids of the requests that the run still waits for. */
  waiting: string[];
  /** Why a request could not be followed, if one could not. Nothing was executed for it, so resume again later. */
  error?: Error;
}

/** A symbol's property survives `{ ...tool }`, and is never sent to a model. */
const follow = Symbol("follow");
type Follow = (input: unknown, requestId: string, options: WaitOptions) => Promise<Outcome>;

/** Makes a tool for `generateText`, `streamText` or an agent. */
export function guard<Args>(client: Client, given: GuardOptions<Args>): Tool<Args, Outcome> {
  const { description, inputSchema, ...options } = given;
  const guarded = new Guarded(client, options);
  const validated = async (input: unknown): Promise<Args> => {
    const read = (await asSchema(inputSchema).validate?.(input)) ?? { success: true, value: input as Args };
    if (read.success) return read.value;
    throw new TypeError("a tool call in the messages does not fit the tool's inputSchema", { cause: read.error });
  };
  const tool: Tool<Args, Outcome> = {
    description,
    inputSchema,
    execute: (args: Args, { messages, abortSignal }: { messages: ModelMessage[]; abortSignal?: AbortSignal }) =>
      guarded.start(args, openCalls(messages).map((call) => call.requestId), { signal: abortSignal }),
    toModelOutput: ({ output }: { output: Outcome }) => forModel(output),
  };
  const resumeCall: Follow = (input, requestId, call) => guarded.follow(() => validated(input), requestId, call);
  return Object.assign(tool, { [follow]: resumeCall });
}

/** Whether a run's last step waits for a person. Give it to `stopWhen`, or call it with the run's result. */
export function paused({ steps }: { steps: readonly { toolResults: readonly { output: unknown }[] }[] }): boolean {
  return steps.at(-1)?.toolResults.some(({ output }) => openRequest(output)?.pending) ?? false;
}

/**
 * Executes the calls in `messages` that have been approved, and looks again at those whose outcome was unknown.
 * With waitMs, it waits that long for approvers. It opens no request, and never rejects, so that one call's
 * trouble cannot lose another's result.
 */
export async function resume(
  messages: readonly ModelMessage[], tools: ToolSet, options: WaitOptions = {},
): Promise<Resumed> {
  const outcomes = new Map<string, Promise<Outcome>>();
  const outputs = new Map<unknown, ToolResultPart["output"]>();
  const waiting = new Set<string>();
  let error: Error | undefined;

  await Promise.all(openCalls(messages).map(async ({ part, input, requestId, pending }) => {
    try {
      const resumeCall = (tools[part.toolName] as { [follow]?: Follow } | undefined)?.[follow];
      if (!resumeCall) throw new TypeError(`tools has no guarded tool named ${JSON.stringify(part.toolName)}`);
      // A model that repeats a call finds the same request, and both calls get its one outcome.
      const shared = outcomes.get(requestId) ?? resumeCall(input, requestId, options);
      outcomes.set(requestId, shared);
      const outcome = await shared;
      outputs.set(part, forModel(outcome));
      if (outcome.status === "pending") waiting.add(requestId);
    } catch (thrown) {
      error ??= asError(thrown);
      if (pending) waiting.add(requestId);
    }
  }));

  const updated = messages.map((message): ModelMessage => message.role !== "tool" ? message : {
    ...message,
    content: message.content.map((part) =>
      part.type === "tool-result" ? { ...part, output: outputs.get(part) ?? part.output } : part),
  });
  return { messages: updated, waiting: [...waiting], error };
}

interface OpenRequest {
  requestId: string;
  /** False if its outcome is unknown. */
  pending: boolean;
}

/** Finds the calls whose result can still change. */
function openCalls(messages: readonly ModelMessage[]): (OpenRequest & { part: ToolResultPart; input: unknown })[] {
  // Some providers use an id again in a later step, so a result belongs to the latest call before it.
  const inputs = new Map<string, unknown>();
  const calls = [];
  for (const { role, content } of messages) {
    for (const part of typeof content === "string" ? [] : content) {
      if (part.type === "tool-call") inputs.set(part.toolCallId, part.input);
      if (role !== "tool" || part.type !== "tool-result" || part.output.type !== "json") continue;
      const open = openRequest(part.output.value);
      if (open) calls.push({ ...open, part, input: inputs.get(part.toolCallId) });
    }
  }
  return calls;
}

/** It goes by a key of its own, since another tool's result may well have a `status` and a `request_id`. */
function openRequest(output: unknown): OpenRequest | undefined {
  if (!isPlain(output) || typeof output.writ_request_id !== "string") return undefined;
  const pending = output.status === "pending";
  return pending || output.status === "unknown" ? { requestId: output.writ_request_id, pending } : undefined;
}

function forModel(outcome: Outcome): ToolResultPart["output"] {
  if (outcome.status === "refused") return { type: "text", value: `Not done. ${outcome.reason}: ${outcome.message}` };
  return { type: "json", value: outcome as JSONValue };
}
