// Plays the scenarios that the Go and Python clients play too.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { OutcomeUnknown, State, Tool } from "writ-client";

import { readRepo, relay, serve } from "./stage.js";

const suite = JSON.parse(readRepo("internal/test/conformance/scenarios.json"));
const server = await serve(after);
const other = server.client();
const faults = {
  fail: new Error("disk full"), time_out: new DOMException("", "TimeoutError"), cancel: new Error("stopped"), cannot_tell: new OutcomeUnknown(),
};

/** Holds what an agent would between the steps of a scenario. */
async function player(t, scenario) {
  let token, requestId, handle, loseReport, controller;
  const operation = { ...suite.operation, ...scenario.operation };
  operation.target += randomUUID().slice(0, 8);
  const action = JSON.stringify({ schema_version: "0.1-draft", requested_by: { agent: "test" }, operation, justification: "A test." });
  const report = (request, forward) => forward(loseReport ? { ...request, attemptId: "another" } : request);
  const tool = new Tool(await relay(t, server, { report }), {
    mandateId: "support",
    notifyApprovers: !scenario.quiet,
    plan: () => ({ action, effects: { summary: "Do it." } }),
    execute({ fault }) {
      steps.executions++;
      if (fault === "cancel") controller.abort();
      if (fault) throw faults[fault];
      return "deleted";
    },
  });
  const state = (request) => ({ state: `STATE_${State[request.state]}` });
  const steps = {
    executions: 0,
    async dry_run() {
      const reply = await tool.call({});
      if (reply.status === "preview") ({ confirm_token: token, request_id: requestId } = reply);
      return reply;
    },
    async call({ execute, lose_report }) {
      [loseReport, controller] = [lose_report, new AbortController()];
      const reply = await tool.call({ fault: execute, dry_run: false, confirm_token: token }, controller).catch((error) => error);
      handle = reply.handle ?? handle;
      return reply instanceof Error ? { thrown: true } : reply;
    },
    async approve({ comment, after_ms }) {
      const given = sleep(after_ms).then(() => server.approver.approve({ requestId, comment }));
      if (after_ms) steps.late = given;
      else await given;
    },
    reject: ({ comment }) => server.approver.reject({ requestId, comment }),
    status: ({ wait_ms }) => other.status(requestId, { waitMs: wait_ms }).then(state),
    withdraw: () => other.withdraw(requestId).then(state, ({ reason }) => ({ reason })),
    report: ({ succeeded }) => other.report(handle, { succeeded }).then(() => ({ accepted: true }), () => ({ accepted: false })),
  };
  return steps;
}

/** Returns got, with each text that fits a pattern of want replaced by the pattern. */
function fitted(got, want) {
  if (typeof got === "string") return got && /^\*/.test(want) && got.includes(want.slice(1)) ? want : got;
  if (typeof got === "object" && got) for (const name of Object.keys(got)) got[name] = fitted(got[name], want?.[name]);
  return got;
}

for (const scenario of suite.scenarios) {
  test(scenario.name, async (t) => {
    const steps = await player(t, scenario);
    for (const step of scenario.steps) {
      const got = await steps[step.do](step);
      if (step.want) assert.deepEqual(fitted(JSON.parse(JSON.stringify(got)), step.want), step.want);
    }
    await steps.late;
    assert.equal(steps.executions, scenario.executions);
  });
}
