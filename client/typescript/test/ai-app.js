// The application around the example in docs/vercel-ai.md. It keeps everything in files, so that it can be killed.

import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { MockLanguageModelV3 } from "ai/test";

/** A model that makes each list of [tool, input] in turn, and then repeats the last result that it was given. */
export function scripted(...turns) {
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const turn = prompt.filter(({ role }) => role === "assistant").length;
      const calls = turns[turn]?.map(([toolName, input], i) =>
        ({ type: "tool-call", toolCallId: `c${i}`, toolName, input: JSON.stringify(input) }));
      const last = prompt.findLast(({ role }) => role === "tool")?.content.at(-1).output.value;
      return {
        content: calls ?? [{ type: "text", text: last?.status ?? String(last) }],
        finishReason: { unified: calls ? "tool-calls" : "stop" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });
}

const deletion = [["deleteUser", { id: process.env.USER_ID }]];
export const model = process.env.INSIST ? scripted(deletion, deletion) : scripted(deletion);

export const chats = {
  load: (session) => JSON.parse(readFileSync(`${session}.json`, "utf8")),
  save(session, messages) {
    writeFileSync(`${session}.json`, JSON.stringify(messages));
    console.log(`saved ${messages.length}`);
  },
};

export const users = {
  get: (id) => ({ email: `${id}@example.com`, version: "7" }),
  async deleteIfVersion(id) {
    appendFileSync("deleted", `${id}\n`);
    console.log("executing");
    if (process.env.HANG) await sleep(60_000);
    return "deleted";
  },
};
