import assert from "node:assert/strict";
import { test } from "node:test";
import { atCaret, shadowed, useForm } from "./form.js";
import { inspect, screens } from "./harness.js";

const open = useForm();

for (const [screen, options] of Object.entries(screens)) {
  test(`each part of a command line is explained on a ${screen}, until an edit`, async (t) => {
    const { page, check, mandate, action } = await open(t, options);
    await page.getByLabel("Coding agent").check();
    assert.equal(await check(), "Escalate");
    await page.getByText("Clause by clause").click();
    const decided = await page.locator(".part .decided").allInnerTexts();
    assert.deepEqual(decided.map((text) => text.split(/\s/)[0]), ["build-and-test", "push", "checkout"]);
    const push = page.locator(".part").nth(1);
    assert.match(await push.innerText(), /everyday permit\s+Missed: command\. Met: kind\./);
    await inspect(page, `try-${screen}-explanation`);
    await push.getByRole("button", { name: "push" }).click();
    assert.equal(await atCaret(mandate), "  - id: push");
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
