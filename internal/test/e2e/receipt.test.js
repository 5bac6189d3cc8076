import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { useForm } from "./form.js";
import { inspect } from "./harness.js";

const open = useForm();

const withParameters = (parameters) => `{
  "schema_version": "0.1-draft", "requested_by": {"agent": "a"}, "justification": "Part of the task.",
  "operation": {"kind": "file", "verb": "write", "target": "/workspace/project/a", "parameters": ${parameters}}
}`;

test("the page writes the conformance vectors' canonical JSON", async (t) => {
  const { page } = await open(t);
  const vectors = readFileSync(new URL("../conformance/vectors.json", import.meta.url), "utf8");
  const pairs = await page.evaluate(async (text) => {
    const { canonical, parse } = await import("/try/canonical.js");
    return parse(text).actions.map((vector) => [canonical(vector.action), vector.canonical]);
  }, vectors);
  assert.ok(pairs.length > 0);
  for (const [got, want] of pairs) assert.equal(got, want);
});

test("the page and the server agree on the digest of an awkward action", async (t) => {
  const { check, action, badge } = await open(t);
  await action.fill("\ufeff" + withParameters(String.raw`{
    "n": [123456789012345678901234567890, -9007199254740993, -0, -0.0, 1.0, 1E3, 1e-7, 1e-999],
    "📝": "\u007f\u2028\/", "～": null, "10": true, "9": {}, "": [], "__proto__": {"a": 1}, "ab": 1, "a": 2}`));
  assert.equal(await check(), "Permit");
  assert.equal(await badge.textContent(), "Verified in this page");
});

test("a reply that was changed on its way is not verified", async (t) => {
  const { page, check, badge, result, mandate } = await open(t);
  const otherMandate = (await mandate.inputValue()).replace("purpose: ", "purpose: Not this. ");
  for (const [name, { ask, edit }, message] of [
    ["a longer life", { edit: (d) => (d.receipt.not_after = "2999-01-01T00:00:00Z") }, /signature does not match/],
    ["an added field", { edit: (d) => (d.receipt.approved = "yes") }, /signature does not match/],
    ["a broken signature", { edit: (d) => (d.receipt.signature = "!") }, /signature does not match/],
    ["an unknown key", { edit: (d) => (d.receipt.kid = "0") }, /not one that this server publishes/],
    ["another outcome", { edit: (d) => (d.outcome = "deny") }, /another outcome/],
    ["another clause", { edit: (d) => (d.clause = "other") }, /another outcome, clause/],
    ["another mandate", { ask: { mandate_text: otherMandate } }, /or mandate/],
    ["another action", { ask: { action_json: withParameters("{}") } }, /another action/],
  ]) {
    await page.route("/v1/check", async (route) => {
      const json = await (await route.fetch({ postData: { ...route.request().postDataJSON(), ...ask } })).json();
      edit?.(json);
      await route.fulfill({ json });
    }, { times: 1 });
    await check();
    assert.equal(await badge.textContent(), "Not verified", name);
    assert.match(await result.innerText(), message, name);
  }
  await inspect(page, "try-tampered");
});

test("a receipt stops being verified when it expires on the screen", async (t) => {
  const { page, check, badge, result } = await open(t);
  await check();
  assert.equal(await badge.textContent(), "Verified in this page");
  await page.clock.setFixedTime(Date.now() + 16 * 60_000);
  await badge.getByText("Not verified").waitFor();
  assert.match(await result.innerText(), /It expired at/);
});

for (const [lack, cripple, message] of [
  ["WebCrypto", () => delete Crypto.prototype.subtle, /only on HTTPS or localhost/],
  ["Ed25519", () => (crypto.subtle.importKey = () => Promise.reject(new DOMException("", "NotSupportedError"))), /lacks Ed25519/],
  ["exact integers", () => {
    const parse = JSON.parse;
    JSON.parse = (text, revive) => parse(text, revive && ((name, value) => revive(name, value)));
  }, /rounds the action/],
]) {
  test(`a browser without ${lack} says that it cannot verify`, async (t) => {
    const { page, check, action, badge, result } = await open(t);
    await page.evaluate(cripple);
    await action.fill(withParameters('{"id": 9007199254740993}'));
    assert.equal(await check(), "Permit");
    assert.equal(await badge.textContent(), "Cannot be verified here");
    assert.match(await result.innerText(), message);
  });
}
