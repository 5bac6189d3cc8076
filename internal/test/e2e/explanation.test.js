import assert from "node:assert/strict";
import { test } from "node:test";
import { atCaret, markedLines, shadowed, useForm } from "./form.js";
import { inspect, screens } from "./harness.js";

const open = useForm();

for (const [screen, options] of Object.entries(screens)) {
  test(`each part of a command line is explained on a ${screen}, until an edit`, async (t) => {
    const { page, check, mandate, action } = await open(t, options);
    await page.getByLabel("Coding agent").check();
    assert.equal(await check(), "Escalate");
    await page.getByText("Clause by clause").click();
    const decided = await page.locator(".part .decided").allInnerTexts();
    assert.deepEqual([...new Set(decided.map((text) => text.split(/\s/)[0]))], ["run-the-project", "publishes", "checkout"]);
    const push = page.locator(".part").nth(1);
    assert.match(await push.innerText(), /no-secrets deny\s+Missed: kind/);
    await inspect(page, `try-${screen}-explanation`);
    await push.getByRole("button", { name: "publishes" }).click();
    assert.equal(await atCaret(mandate), "  - id: publishes");
    await action.fill("{}");
    assert.ok(await page.locator("#explanation").isHidden());
  });
}

test("an explanation stays text, and one that fails or disagrees leaves the decision standing", async (t) => {
  const { page, check, mandate } = await open(t);
  const box = page.locator("#explanation");
  await mandate.fill(shadowed.split("\n\n")[0].replace("permit-workspace", '"<b>bold</b>\\u202e"'));
  await check();
  assert.ok((await box.textContent()).includes("<b>bold</b>⟨U+202E⟩"));
  await page.route("/try/explain", (route) => route.abort(), { times: 1 });
  assert.equal(await check(), "Permit");
  assert.match(await box.textContent(), /There is no explanation/);
  await page.route("/try/explain", async (route) => route.fulfill({ json: { ...(await (await route.fetch()).json()), outcome: "deny" } }));
  assert.equal(await check(), "Permit");
  assert.ok(await box.isHidden());
});

for (const [screen, options] of Object.entries(screens)) {
  test(`a payment in usd is explained with the values on a ${screen}`, async (t) => {
    const { page, check, action } = await open(t, options);
    await page.locator("[value=payments]").check();
    await action.fill((await action.inputValue()).replace(/"840[.0]*"/, '"100"').replace("USD", "usd"));
    assert.equal(await check(), "Deny");
    const row = await page.locator(".part li", { hasText: "other-invoice" }).innerText();
    assert.match(row, /Missed: max_amount\.[^]*The amount is 100 "usd", and the clause is for up to 5000 "USD"[^]*does not decide/);
    await inspect(page, `try-${screen}-usd`);
  });
}

test("a budgeted action gets the answer of an empty budget, and no receipt", async (t) => {
  const { page, check, action, result } = await open(t);
  await page.locator("[value=payments]").check();
  await action.fill((await action.inputValue()).replace(/"840[.0]*"/, '"100"'));
  assert.equal(await check(), "Permit");
  assert.match(await result.innerText(), /budgets are empty[^]*supplier for counterparty “supplier-hosting”: takes 100 of 1000 USD in 30d/);
  assert.ok(await page.locator("#receipt").isHidden());
});

test("an escalation says who must approve", async (t) => {
  const { page, check, result } = await open(t);
  await page.locator("[value=deploy]").check();
  assert.equal(await check(), "Escalate");
  assert.match(await result.innerText(), /It needs\s+2 approvals from release \(not the requester\)/);
});

test("a note keeps its lines and spaces inside a block, and an id does not", async (t) => {
  const { page, check, mandate } = await open(t);
  const note = String.raw`"Up to 5\u00a0000.\r\nCode: none\u202e\n\n\n\n\nEnd\n"`;
  await mandate.fill(shadowed.split("\n\n")[0].replace("permit-workspace", `"a\\u00a0b"\n    note: ${note}`));
  assert.equal(await check(), "Permit");
  assert.match(await page.innerText("#decision .lines"), /Up to 5\u00a0000\.\nCode: none⟨U\+202E⟩\n\n⟨U\+000A⟩⟨U\+000A⟩\nEnd$/);
  assert.match(await page.innerText("#decision code"), /^a⟨U\+00A0⟩b$/);
  assert.deepEqual(await markedLines(mandate, "decides"), [6]);
});
