import assert from "node:assert/strict";
import { test } from "node:test";
import { heading, press, soon, useConsole } from "./console.js";
import { inspect } from "./harness.js";

const rig = useConsole("approver");

const mandate = `
schema_version: writ-1
mandate_id: support
purpose: Refund a little to each customer.
default: deny
budgets:
  - {id: customer, max_total: {value: "100", currency: USD}, window: 24h, per: [counterparty], over: escalate}
clauses:
  - {id: refund, effect: permit, budgets: [customer], match: {kind: [transaction], max_amount: {value: "80", currency: USD}}}
`;

const refund = (value) => JSON.stringify({
  schema_version: "0.1-draft", requested_by: { agent: "support-agent" }, justification: "It came broken.",
  operation: { kind: "transaction", verb: "refund", target: "orders/1", counterparty: "<b>acme", amount: { value, currency: "USD" } },
});

test("an approver sees a total before and after, sees it move, and is told of a release", async (t) => {
  const { page } = await rig.enrolled(t, "approver");
  const check = (value) => rig.call("Check", { mandate_id: "support", action_json: refund(value) }).decision;
  rig.server.setMandate("support.yaml", mandate);
  await soon(() => check("60").charge_id);
  const { preview, url } = rig.ask("approver", { action_json: refund("70"), effects: { summary: "Refund 70 USD" } });

  await page.clock.install();
  await page.goto(url);
  const budgets = page.getByRole("region", { name: "Budgets" });
  await budgets.getByText('60 now and 130 after, past the cap of 100 USD in 24h, for counterparty "<b>acme"').waitFor();
  await inspect(page, "budgets");
  assert.ok(check("0.5").charge_id);
  await page.clock.runFor(15_000);
  await budgets.getByText("60.5 now and 130.5 after").waitFor();

  await press(page, "Approve with passkey");
  await heading(page, "Approved");
  for (const [over, state] of [["deny", "Approved, but over budget"], ["escalate", "Approved"]]) {
    rig.server.setMandate("support.yaml", mandate.replace("over: escalate", `over: ${over}`));
    await soon(() => check("80").outcome === `OUTCOME_${over.toUpperCase()}`);
    await page.clock.runFor(15_000);
    await heading(page, state);
  }
  assert.deepEqual(rig.call("Release", { charge_id: rig.confirm(preview).charge_id }), {});
  await page.getByText("The caller released this grant’s charge").waitFor();
  assert.equal(await budgets.count(), 0);
});
