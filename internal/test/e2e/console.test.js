import assert from "node:assert/strict";
import { test } from "node:test";
import { deletion, heading, press, useConsole } from "./console.js";

const rig = useConsole("approves", "rejects", "watches", "edits", "twice", "markup", "arrives", "leaves");

test("an approver enrols, opens a preview's link and approves, and the tool confirms", async (t) => {
  const { page, verifies } = await rig.enrolled(t, "approves");
  const { preview, approval_url } = rig.preview("approves", deletion(42));
  await page.goto(approval_url);
  await heading(page, "Permanently delete user 42");
  assert.match(await page.innerText("main"), /A deleted account cannot be brought back[^]*Nothing is stored until you answer/);

  await verifies(false);
  await press(page, "Approve with passkey");
  await page.getByRole("alert").getByText("nothing was sent").waitFor();
  assert.match(rig.confirm(preview).error, /^APPROVAL_PENDING/);

  await verifies(true);
  await press(page, "Approve with passkey");
  await heading(page, "Approved");
  const confirmed = rig.confirm(preview);
  assert.deepEqual(confirmed.grant.approvers, ["approves"]);
  await heading(page, "Outcome unknown");
  rig.report(confirmed, true, "Deleted.");
  await heading(page, "Succeeded");
  assert.match(await page.innerText("main"), /requested[^]*approved[^]*granted[^]*succeeded[^]*Its root is/);
  assert.equal(await page.getByRole("button", { name: "Reject" }).count(), 0);
});

test("an approver rejects by keyboard, and the comment reaches the caller", async (t) => {
  const { page } = await rig.enrolled(t, "rejects");
  const { preview } = rig.ask("rejects", deletion(42));
  await page.getByRole("link", { name: /delete user 42/ }).press("Enter");
  await page.getByLabel("Comment").fill("é".repeat(2049));
  await press(page, "Reject");
  await page.getByText("longer than 4 KiB").waitFor();
  await page.getByLabel("Comment").fill("Wrong user.");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await heading(page, "Rejected");
  assert.equal(rig.confirm(preview).error, "REJECTED: rejects said no: Wrong user.");
});

test("the inbox is live, holds a retried request once, drops what expires, and survives a restart", async (t) => {
  const { page } = await rig.enrolled(t, "watches");
  const items = page.locator(".listed");
  for (let i = 0; i < 10; i++) rig.ask("watches", deletion(1));
  rig.ask("approves", deletion("of-another-mandate"));
  const brief = rig.ask("watches", deletion(2, { ttl: "2s" }));
  await items.getByText("user 2").waitFor();
  assert.equal(await items.count(), 2);
  await items.getByText("user 2").waitFor({ state: "detached" });

  await rig.server.restart(() => page.getByText("The server cannot be reached").waitFor());
  rig.ask("watches", deletion(3));
  await items.getByText("user 3").waitFor();
  assert.equal(await page.title(), "(2) Inbox · Writ");
  assert.equal(await page.innerText("#connection"), "");
  await page.goto(brief.url);
  await heading(page, "Expired");
});

test("an edited fragment shows nothing of itself, also in a tab that showed the true one", async (t) => {
  const { page } = await rig.enrolled(t, "edits");
  const { approval_url } = rig.preview("edits", deletion(42));
  const [base, fragment] = approval_url.split("#");
  const edit = (from, to) => Buffer.from(Buffer.from(fragment, "base64url").toString("latin1").replace(from, to), "latin1").toString("base64url");
  for (const edited of [edit("user 42", "user 43"), edit("users/42", "users/43"), edit("admin-tools", "other-tools"), fragment.slice(0, 99)]) {
    await page.goto(approval_url);
    await heading(page, "Permanently delete user 42");
    await page.goto(`${base}#${edited}`);
    await heading(page, "This link cannot be trusted");
    assert.doesNotMatch(await page.innerText("main"), /user|Approve/);
  }
});

test("an invitation works once, even in a tab that opened it first", async (t) => {
  const { page } = await rig.device(t);
  await page.goto(rig.invitations.twice);
  await heading(page, "Enrol as twice");
  await rig.enrolled(t, "twice");
  await press(page, "Create a passkey");
  await page.getByRole("alert").getByText(/invitation/i).waitFor();
  await page.reload();
  await heading(page, "This invitation cannot be used");
  assert.deepEqual(await page.context().cookies(), []);
});

test("markup and direction changes in any field are shown as text, and nothing is cut or rounded", async (t) => {
  const { page } = await rig.enrolled(t, "markup");
  const names = ["agent", "behalf", "session", "party", "name", "value", "why", "summary", "item", "state", "comment", "report"];
  const f = Object.fromEntries(names.map((name) => [name, `<img src=x onerror=alert(1)>${name}\u202e\u200b`]));
  const long = "w".repeat(20_000);
  const { preview, url } = rig.ask("markup", {
    action_json: JSON.stringify({
      schema_version: "0.1-draft", justification: f.why, requested_by: { agent: f.agent, on_behalf_of: f.behalf, session: f.session },
      operation: { kind: "administrative", verb: "delete_user", target: "users/<img src=x>", counterparty: f.party, parameters: { [f.name]: f.value, long, n: 7777 } },
    }).replace("7777", "9007199254740993"),
    effects: { summary: f.summary, items: [f.item], state: f.state },
  });
  const shown = async (...fields) => {
    const text = await page.innerText("main");
    for (const name of fields) assert.ok(text.includes(`<img src=x onerror=alert(1)>${name}⟨U+202E⟩⟨U+200B⟩`), name);
    assert.ok(text.includes("users/<img src=x>"));
    assert.doesNotMatch(text, /[\u202e\u200b]/);
    assert.equal(await page.locator("main img").count(), 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
    return text;
  };
  await page.locator(".listed").waitFor();
  await shown("summary");
  await page.goto(url);
  await page.getByLabel("Comment").fill(f.comment);
  await press(page, "Approve with passkey");
  await heading(page, "Approved");
  rig.report(rig.confirm(preview), false, f.report);
  await heading(page, "Failed");
  const text = await shown(...names);
  assert.ok(text.includes(long) && text.includes("9007199254740993"));
  await page.goto("/approvals/history");
  await page.locator(".listed").waitFor();
  await shown("summary");
});

test("a link works from another site, by another name of the server, and across signing in", async (t) => {
  const { page, faults } = await rig.enrolled(t, "arrives");
  const { approval_url } = rig.preview("arrives", deletion(42));
  const otherSite = rig.server.url.replace("localhost", "127.0.0.1");
  await page.route(`${otherSite}/chat`, (route) => route.fulfill({ contentType: "text/html", body: `<a href="${approval_url}">Open</a>` }));
  await page.goto(`${otherSite}/chat`);
  await page.getByRole("link").click();
  await heading(page, "Permanently delete user 42");

  await press(page, "Sign out");
  await heading(page, "Sign in");
  await page.goto(approval_url.replace(rig.server.url, otherSite), { waitUntil: "commit" });
  await press(page, "Sign in with a passkey");
  await heading(page, "Permanently delete user 42");
  assert.equal(page.url(), approval_url);
  faults.splice(0, Infinity, ...faults.filter((fault) => !fault.startsWith(`asked for ${otherSite}`)));
});

test("an open inbox is emptied when its approver is removed", async (t) => {
  const { page } = await rig.enrolled(t, "leaves");
  rig.server.writ("principal", "remove", "leaves");
  await heading(page, "Sign in");
});
