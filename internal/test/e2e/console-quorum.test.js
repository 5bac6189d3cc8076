import assert from "node:assert/strict";
import { test } from "node:test";
import { deletion, heading, press, useConsole } from "./console.js";
import { inspect } from "./harness.js";

const rig = useConsole("approver");

const mandate = `
schema_version: writ-1
mandate_id: support
purpose: Have two people agree to a deletion.
default: deny
clauses:
  - {id: delete, effect: escalate, match: {kind: [administrative]}, approval: {quorum: 2, group: release}}
`;

test("two members of a group approve, and each who looks is told what it waits for", async (t) => {
  for (const name of ["ana", "bo"]) {
    rig.invitations[name] = rig.server.writ(
      "principal", "add", name, "--role", "approver", "--mandate", "support", "--group", "release", "--passkey-only", "--public-url", rig.server.url);
  }
  const [ana, bo, outsider] = await Promise.all(["ana", "bo", "approver"].map(async (name) => (await rig.enrolled(t, name)).page));
  const { preview, url } = rig.ask("approver", deletion(42));
  rig.server.setMandate("support.yaml", mandate);
  await bo.getByText("0 of 2 from release").waitFor();

  await outsider.goto(url);
  await outsider.getByText("approver is not in the group release").waitFor();
  await ana.goto(url);
  await press(ana, "Approve with passkey");
  await ana.getByText("You have approved. This waits for others.").waitFor();
  for (const page of [ana, outsider]) assert.deepEqual(await page.locator(".answers button:visible").allInnerTexts(), ["Reject"]);
  await inspect(ana, "quorum");
  assert.match(rig.confirm(preview).error, /^APPROVAL_PENDING.*1 more from release/);

  await bo.getByText("1 of 2 from release: ana").click();
  await press(bo, "Approve with passkey");
  await heading(ana, "Approved");
  assert.deepEqual(rig.confirm(preview).grant.approvers, ["ana", "bo"]);
});
