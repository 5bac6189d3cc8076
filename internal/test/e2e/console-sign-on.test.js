import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { deletion, heading, press, useConsoleWith } from "./console.js";
import { inspect, screens } from "./harness.js";
import { startProvider } from "./provider.js";

const lead = (name) => ({ name, email: `${name}@example.com`, email_verified: true, groups: ["everyone", "support-leads"] });
const people = { ana: lead("ana"), bo: lead("bo"), cy: lead("cy"), di: lead("di") };
const [provider, dir, secret] = [await startProvider(people), mkdtempSync(join(tmpdir(), "writ-sign-on-")), "a-secret-for-this-test-alone"];
writeFileSync(join(dir, "sso.secret"), `${secret}\n`, { mode: 0o600 });
writeFileSync(join(dir, "issuers.yaml"), `
issuers:
  - name: staff
    url: ${provider.url}
    approvers:
      client_id: writ
      client_secret_file: sso.secret
      grants: [{member_of: support-leads, mandates: [support, own]}]
  - {name: app, url: "${provider.url}", audience: app, users: {name_claim: email, claims: [tenant]}}
`);

const rig = useConsoleWith({ args: ["--issuers", join(dir, "issuers.yaml")], issuer: provider.url }, "approver", "own");
before(async () => provider.register(secret, `${(await rig.started).url}/approvals/sign-on/staff`));
after(() => (provider.stop(), rmSync(dir, { recursive: true })));

const own = `
schema_version: writ-1
mandate_id: own
purpose: Have people confirm what their own agent does.
default: deny
clauses:
  - {id: delete, effect: escalate, match: {kind: [administrative]}, approval: {only_requester: true}}
`;

async function logIn(page, name) {
  await page.getByLabel("Name").fill(name);
  await press(page, "Log in");
}

async function signedIn(t, name, address, screen) {
  const { page } = await rig.device(t, screen);
  await page.goto(address);
  await heading(page, "Sign in");
  await inspect(page, `sign-on-${name}`);
  await press(page, "Sign in with staff");
  await logIn(page, name);
  await page.locator("nav").waitFor();
  return page;
}

test("someone follows a link, signs in, enrols, approves, and is refused after losing the group", async (t) => {
  const { preview, approval_url: link } = rig.preview("approver", deletion(42));
  const page = await signedIn(t, "ana", link, screens.phone);
  await heading(page, "Permanently delete user 42");
  assert.equal(page.url(), link);

  // The issuer remembers her, and must still ask who she is.
  await page.getByLabel("Comment").fill("Checked with billing.");
  await press(page, "Approve with passkey");
  await logIn(page, "ana");
  await heading(page, "Create your passkey");
  await inspect(page, "sign-on-enrol");
  await press(page, "Create a passkey");
  await page.getByText("Your answer has not been given yet").waitFor();
  assert.equal(await page.getByLabel("Comment").inputValue(), "Checked with billing.");
  await inspect(page, "sign-on-request");
  await press(page, "Approve with passkey");
  await heading(page, "Approved");
  assert.match(rig.confirm(preview).grant.approvers.join(), /^staff:ana@example\.com#[0-9a-f]+$/);

  // The server's refusal of an old sign-in is tested in Go, where the clock can be moved.
  const next = rig.ask("approver", deletion(43));
  await page.goto(next.url);
  const stale = { status: 401, json: { reason: "SIGN_IN_AGAIN: your sign-in is too old" } };
  await page.route("**/approve/begin", (route) => route.fulfill(stale));
  await page.getByLabel("Comment").fill("Still here.");
  await press(page, "Approve with passkey");
  await page.getByText("Your answer has not been given yet").waitFor();
  assert.deepEqual([page.url(), await page.getByLabel("Comment").inputValue()], [next.url, "Still here."]);

  people.ana.groups = ["everyone"];
  await press(page, "Approve with passkey");
  await page.getByText("none of the groups").waitFor();
  await inspect(page, "sign-on-refused");
  await page.goto(next.url);
  await press(page, "Sign in with a passkey");
  await page.getByText("use single sign-on").waitFor();
  assert.match(rig.confirm(next.preview).error, /^APPROVAL_PENDING/);
});

test("someone who opened a link as the wrong person signs out, and comes back to it as another", async (t) => {
  const { approval_url: link } = rig.preview("approver", deletion(46));
  const page = await signedIn(t, "bo", link, screens.phone);
  await press(page, "Sign out");
  await press(page, "Use another staff account");
  await logIn(page, "di");
  await page.getByRole("link", { name: "Not now" }).click();
  await heading(page, "Permanently delete user 46");
  assert.equal(page.url(), link);
  assert.match(await page.innerText("#account"), /di@example\.com/);
});

test("the issuer's answer works once, and only in the browser that asked", async (t) => {
  const [{ page }, { page: other }] = [await rig.device(t), await rig.device(t)];
  await other.goto("/approvals");
  await press(other, "Sign in with staff");
  await other.getByLabel("Name").waitFor();

  await page.route("**/sign-on/finish", (route) => route.abort(), { times: 1 });
  await page.goto("/approvals");
  await press(page, "Sign in with staff");
  const answered = page.waitForRequest("**/approvals/sign-on/staff?*");
  await logIn(page, "bo");
  const answer = (await answered).url();
  await heading(page, "You were not signed in");

  await other.goto(answer);
  await other.getByText("not started in this browser").waitFor();
  await page.goto(answer);
  await heading(page, "Inbox");
  await page.goto(answer);
  await heading(page, "You were not signed in");
});

test("the operator revokes a passkey, allows another, and shuts the person out", async (t) => {
  const page = await signedIn(t, "cy", "/approvals/passkeys");
  const enrol = async () => {
    await press(page, "Add a passkey");
    await logIn(page, "cy");
    await press(page, "Create a passkey");
    await page.getByText("You have 1 passkey.").waitFor();
  };
  await enrol();
  await inspect(page, "sign-on-passkeys");
  const [, id] = /#\w+ +(\S+) +localhost +device +active/.exec(rig.server.writ("passkey", "list", "cy@example.com"));
  rig.server.writ("passkey", "revoke", "--", id);
  await page.reload();
  await press(page, "Sign in with staff");
  await page.getByText("Ask the operator to allow another").waitFor();
  rig.server.writ("passkey", "allow", "cy@example.com");
  await page.reload();
  await enrol();

  const { url, preview } = rig.ask("approver", deletion(44));
  await page.goto(url);
  await press(page, "Approve with passkey");
  await heading(page, "Approved");
  await inspect(page, "sign-on-approved");
  rig.server.writ("freeze", "--approver", "CY@example.com");
  assert.match(rig.confirm(preview).error, /^APPROVAL_PENDING/);
  await page.reload();
  await press(page, "Sign in with staff");
  await page.getByText("has shut you out").waitFor();
  rig.server.writ("unfreeze", "--approver", "cy@example.com");
  assert.ok(rig.confirm(preview).grant);
});

test("a link shows its verified user apart from what is only stated, and only to that user", async (t) => {
  rig.server.setMandate("own.yaml", own);
  const key = rig.server.writ("principal", "add", "app", "--role", "caller", "--mandate", "own");
  const page = await signedIn(t, "bo", "/approvals", screens.phone);
  const linkFor = async (sub) => {
    const { action_json, effects } = deletion(45);
    const action = JSON.parse(action_json);
    action.requested_by.on_behalf_of = people[sub].email;
    const headers = {
      authorization: `Bearer ${key}`, "content-type": "application/json",
      "writ-user-token": provider.mint({ aud: "app", sub, email: people[sub].email, tenant: "acme" }),
    };
    const body = JSON.stringify({ mandate_id: "own", action_json: JSON.stringify(action), effects });
    const answer = await (await fetch(`${rig.server.url}/writ.v1.DecisionService/Preview`, { method: "POST", headers, body })).json();
    return answer.approval_url ?? answer.approvalUrl ?? assert.fail(JSON.stringify(answer));
  };
  await page.goto(await linkFor("bo"));
  const who = await page.getByRole("region", { name: "Who asks" }).innerText();
  assert.match(who, /Verified by Writ.*app.*bo@example\.com.*"acme".*Only stated by the caller.*support-agent/s);
  await page.getByText(/0 of 1 .*requester/).waitFor();
  await inspect(page, "sign-on-user");
  await press(page, "Reject");
  await heading(page, "Rejected");

  await page.goto(await linkFor("cy"));
  await heading(page, "This request cannot be shown");
});
