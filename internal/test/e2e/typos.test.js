import assert from "node:assert/strict";
import { test } from "node:test";
import { atCaret, markedLines, onScreen, shadowed, useForm } from "./form.js";
import { inspect, screens } from "./harness.js";

const open = useForm();

const sound = `schema_version: writ-1
mandate_id: files
purpose: Keep an agent from deleting files.
not_valid_after: 2999-01-01T00:00:00Z
default: deny
clauses:
  - id: no-deleting
    effect: deny
    note: "Ask the owner."
    match:
      kind: [file]
      verb: [delete]

  - id: writing
    effect: escalate
    match:
      kind: [file]
      verb: [write]
`;

for (const [name, from, to, line, words] of [
  ["colon", "effect: deny", "effect deny", 8, /colon/],
  ["bracket", "[delete]", "[delete", 12, /closing ] is missing/],
  ["quote", 'owner."', "owner.", 9, /closing " is missing/],
]) {
  test(`a missing ${name} is marked on the line to mend, and named`, async (t) => {
    const { validate, mandate, problems } = await open(t);
    await mandate.fill(sound.replace(from, to));
    assert.equal(await validate(), "Invalid mandate");
    assert.deepEqual(await markedLines(mandate, "bad"), [line]);
    assert.match(await problems.innerText(), words);
  });
}

test("pasted curly quotes get a warning at their line", async (t) => {
  const { validate, mandate, problems } = await open(t);
  await mandate.fill(sound.replace("[delete]", "[“delete”]"));
  assert.equal(await validate(), "Valid mandate");
  assert.deepEqual(await markedLines(mandate, "warn"), [12]);
  assert.match(await problems.innerText(), /Warning[^]*Line 12[^]*quot/);
});

test("a misspelled field of the action is marked at its line", async (t) => {
  const { page, check, action, result, button } = await open(t);
  const text = (await action.inputValue()).replace('"target"', '"tagret"');
  const line = text.split("\n").findIndex((row) => row.includes("tagret")) + 1;
  await action.fill(text);
  assert.equal(await check(), "Deny");
  assert.match(await result.innerText(), /did you mean `target`/);
  assert.deepEqual(await markedLines(action, "bad"), [line]);
  await inspect(page, "try-action-typo");
  await button(`Line ${line}`).click();
  assert.match(await atCaret(action), /^"tagret"/);
});

test("an empty editor is told so in plain words", async (t) => {
  const { check, validate, mandate, action, result } = await open(t);
  await action.fill(" \n");
  assert.equal(await check(), "The action is empty");
  assert.equal(await validate(), "Valid mandate");
  await mandate.fill("");
  for (const ask of [check, validate]) {
    assert.equal(await ask(), "The mandate is empty");
    assert.doesNotMatch(await result.innerText(), /_/);
  }
});

for (const [screen, options] of Object.entries(screens)) {
  test(`an invalid mandate's problem comes on screen on a ${screen}, and a jump scrolls sideways to it`, async (t) => {
    const { page, check, validate, answer, mandate, problems, button } = await open(t, { ...options, viewport: { ...options.viewport, height: 640 } });
    await mandate.fill(shadowed.replace("/workspace/], verb", `/${"報告".repeat(60)}/], vreb`) + "# padding\n".repeat(40));
    for (const ask of [validate, check, () => mandate.press("Control+Enter").then(answer)]) {
      await page.evaluate(() => scrollTo(0, 0));
      await ask();
      assert.ok(await onScreen(problems.locator("li").first()));
    }
    await button("Line 8").click();
    // The field is the last thing on the longest line, so it is in sight only near the right edge.
    assert.ok(await mandate.evaluate((area) => area.scrollLeft > 0 && area.scrollWidth - area.scrollLeft - area.clientWidth < area.clientWidth / 2));
    await inspect(page, `try-${screen}-sideways`);
  });

  for (const colorScheme of ["light", "dark"]) {
    test(`a warning does not look like the deciding clause on a ${screen} in ${colorScheme}`, async (t) => {
      const { page, check, mandate } = await open(t, { ...options, colorScheme });
      await mandate.fill(`${sound}\n  - {id: idle, effect: escalate, match: {kind: [file], verb: [write]}}\n`);
      assert.equal(await check(), "Escalate");
      assert.deepEqual([await markedLines(mandate, "decides"), await markedLines(mandate, "problem")], [[14], [20]]);
      const [decides, warns] = await page.locator("#mandate .mark.warn").evaluateAll((marks) => marks.map((mark) =>
        [getComputedStyle(mark).backgroundColor, getComputedStyle(mark).borderBottomStyle, getComputedStyle(mark, "::before").content]));
      decides.forEach((look, i) => assert.notEqual(look, warns[i]));
      await inspect(page, `try-${screen}-${colorScheme}-warning`);
    });
  }
}
