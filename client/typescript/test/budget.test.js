import assert from "node:assert/strict";
import { test } from "node:test";

import { Tool } from "writ-client";

import { relay, replica, serve } from "./stage.js";

const refund = {
  agent: "a", kind: "transaction", verb: "refund", target: "o/1", justification: "j", amount: { value: "50", currency: "USD" },
};

test("twenty refunds over two replicas permit four", async (t) => {
  const first = await serve(t.after.bind(t));
  const clients = [first.client(), (await replica(first, t.after.bind(t))).client()];
  const decisions = await Promise.all(Array.from({ length: 20 }, (_, i) => clients[i % 2].check("refunds", refund)));
  assert.equal(decisions.filter((d) => d.permitted).length, 4);
  assert.equal(decisions.filter((d) => d.code === "over_budget").length, 16);
});

test("an attempt is charged once until it is released, and a model sees no charge", async (t) => {
  const server = await serve(t.after.bind(t));
  let sent = 0;
  const lossy = await relay(t, server, {
    async check(request, forward, cut) {
      const reply = await forward(request);
      if (++sent <= 2) cut();
      return reply;
    },
  });
  assert.equal((await lossy.check("refunds", refund)).budgets[0].after, "50");
  assert.equal(sent, 3);

  const client = server.client();
  await client.check("refunds", refund, { attemptId: "mine" });
  const decision = await client.check("refunds", refund, { attemptId: "mine" });
  assert.equal(decision.budgets[0].after, "100");
  assert.ok(decision.chargeId && !JSON.stringify(decision).includes(decision.chargeId));
  await client.release(decision.chargeId);
  await client.release(decision.chargeId);

  const tool = new Tool(client, {
    mandateId: "refunds", plan: () => ({ action: refund, effects: { summary: "Refund 50 USD." } }), execute: (_, approved) => approved,
  });
  const preview = await tool.preview({});
  assert.equal(preview.budgets[0].after, "100");
  await server.approver.approve({ preview: preview.message });
  const reply = await tool.call({ dry_run: false, confirm_token: preview.token });
  assert.ok(reply.result.chargeId && !JSON.stringify(reply).includes(reply.result.chargeId));
});
