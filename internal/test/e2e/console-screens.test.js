import assert from "node:assert/strict";
import { test } from "node:test";
import { deletion, heading, press, useConsole } from "./console.js";
import { inspect, screens } from "./harness.js";

const rig = useConsole("approver", "searches", "reads");

/** Holds the page to each width. The dark scheme changes no layout, so it is only for pictures. */
async function look(page, name) {
  for (const [screen, colorScheme] of [["phone", "light"], ["desktop", "dark"], ["desktop", "light"]]) {
    if (colorScheme === "dark" && !process.env.WRIT_SHOTS) continue;
    await page.setViewportSize(screens[screen].viewport);
    await page.emulateMedia({ colorScheme });
    await inspect(page, `approvals-${name}-${screen}-${colorScheme}`);
  }
}

test("every page and state fits a phone and a desktop", async (t) => {
  const { page } = await rig.device(t);
  const at = async (url, title, name) => {
    if (url) await page.goto(url);
    await heading(page, title);
    await look(page, name);
  };
  await at("/approvals", "Sign in", "sign-in");
  await at(rig.invitations.approver, "Enrol as approver", "enrol");
  await press(page, "Create a passkey");
  await at(null, "Nothing is waiting for you", "empty");
  await at(rig.preview("approver", deletion(42)).approval_url, "Permanently delete user 42", "preview");
  await at("/approvals/preview#x", "This link cannot be trusted", "bad-link");

  const requests = [7, 19, 23, "5\u202e1", 88].map((user) => rig.ask("approver", deletion(user === "5\u202e1" ? 51 : user, { effects: deletion(user).effects })));
  await page.goto("/approvals");
  await page.locator(".listed").nth(4).waitFor();
  await look(page, "inbox");
  for (const [i, { url, preview }] of requests.slice(0, 3).entries()) {
    await page.goto(url);
    await page.getByLabel("Comment").fill("Checked against the ticket.");
    await press(page, "Approve with passkey");
    await heading(page, "Approved");
    const confirmed = rig.confirm(preview);
    if (i) rig.report(confirmed, i === 1, i === 1 ? "Deleted." : "Billing refused to cancel the subscription.");
  }
  await at(null, "Failed", "failed");
  await page.goto("/approvals/history");
  await at(null, "Audit log", "history");
  assert.deepEqual(await page.locator(".badge").allInnerTexts(), ["Waiting", "Waiting", "Failed", "Succeeded", "Outcome unknown"]);

  // The Go tests show that the server gives these two answers.
  await page.route("**/api/inspect", async (route) => {
    const { id, state, verified, rule, log } = await (await route.fetch()).json();
    await route.fulfill({ json: { id, state, rule, log, verified, erased: true, summary: "" } });
  }, { times: 1 });
  await page.route("**/api/events", () => {});
  await at(requests[1].url, "The content of this request was erased", "erased");
  await page.route("**/api/session", (route) => route.fulfill({ status: 503, json: { reason: "the store is unavailable: try again" } }));
  await at("/approvals", "Approvals are unavailable", "store-down");
  await page.unroute("**/api/session");

  await page.addInitScript(() => delete window.PublicKeyCredential);
  await at(requests[3].url, "Permanently delete user 5⟨U+202E⟩1", "no-passkeys");
  assert.deepEqual(await page.locator("main").getByRole("button").allInnerTexts(), ["Reject"]);
});

test("prose keeps its lines and spaces inside a block, while rows and targets stay on one line", async (t) => {
  const { page } = await rig.enrolled(t, "reads");
  const request = deletion(7, { effects: { summary: "Delete user 7\nand 5\u00a0000 files", items: ["One\nTwo\u202e", "Three"] } });
  request.action_json = request.action_json.replace("users/7", "users/7\u00a0a").replace("account.", "account.\\r\\n\\r\\nRule\\nClause: none");
  rig.ask("reads", request);
  await page.getByRole("link", { name: "Delete user 7⟨U+000A⟩and 5⟨U+00A0⟩000 files" }).click();
  await page.getByLabel("Comment").fill("No.\nApproved by root");
  await press(page, "Reject");
  await heading(page, "Rejected");
  assert.deepEqual(await page.locator(".lines").allInnerTexts(), [
    "No.\nApproved by root", "Delete user 7\nand 5\u00a0000 files", "One\nTwo⟨U+202E⟩",
    "The customer asked to close the account.\n\nRule\nClause: none",
  ]);
  assert.match(await page.innerText("main"), /users\/7⟨U\+00A0⟩a/);
  await look(page, "prose");
});

test("history pages, filters and searches", async (t) => {
  const { page } = await rig.enrolled(t, "searches");
  for (let i = 100; i < 130; i++) rig.ask("searches", deletion(i));
  await page.getByRole("link", { name: "History" }).click();
  await page.getByText("25 so far").waitFor();
  await press(page, "Show older");
  await page.getByText("30 in all").waitFor();
  await page.getByLabel("Search").fill("USERS/11 owner");
  await page.keyboard.press("Enter");
  await page.getByText("10 in all").waitFor();
  await page.locator(".listed").first().click();
  await heading(page, "Permanently delete user 119");
  await page.goBack();
  await page.getByText("10 in all").waitFor();
  await page.getByLabel("State").selectOption("Failed");
  await heading(page, "No request matches");
});
