import assert from "node:assert/strict";
import { createHash, createPrivateKey, sign } from "node:crypto";
import { test } from "node:test";

import { canonicalJson, mandateDigest, parseJson, parseKeys, Verifier } from "writ-client";

import { readAction } from "../dist/action.js";
import { maxRoots, verifiedRoots } from "../dist/shared.js";
import { readRepo } from "./stage.js";

const vectors = parseJson(readRepo("internal/test/conformance/vectors.json"));
const { receipt, mandate, public_key: x } = vectors.receipt;
const { effects } = vectors.effects;
const action = canonicalJson(vectors.receipt.action);
const otherAction = action.replace("report.txt", "other.txt");

const key = { kid: "test", x };
const verifier = (options) => new Verifier({ keys: [key], mandateId: "sandbox", now: () => new Date("2026-01-01T00:14:59Z"), ...options });
const refuses = (verify, message) => assert.throws(verify, { name: "Unverified", message });

function signed(fields, message = `${fields.type}\n${canonicalJson({ ...fields, signature: undefined })}`) {
  const d = Buffer.from(vectors.receipt.test_key_seed_hex, "hex").toString("base64url");
  const secret = createPrivateKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x, d } });
  return { ...fields, signature: sign(null, Buffer.from(message), secret).toString("base64url") };
}

const grant = signed({
  ...receipt, type: "writ-grant-v1", outcome: undefined, clause: undefined,
  request_id: "r", caller: "tool", approvers: ["on-call"], effects_digest: vectors.effects.effects_digest,
});

test("the vectors hold", () => {
  assert.ok(vectors.actions.length > 0);
  for (const { action, canonical, action_digest } of vectors.actions) {
    assert.deepEqual(readAction(canonicalJson(action)), { text: canonical, digest: action_digest });
  }
  assert.equal(mandateDigest(mandate), receipt.mandate_digest);
  assert.deepEqual(signed(receipt), receipt);
  assert.deepEqual(verifier({ mandateDigest: receipt.mandate_digest }).receipt(JSON.stringify(receipt), action), receipt);
  assert.equal(verifier({ grantOnly: true }).grant(grant, action, effects).request_id, "r");
});

const shared = vectors.shared_receipts;
const first = shared.valid["the first of five"];

test("the vectors of shared receipts hold", () => {
  for (const valid of Object.values(shared.valid)) assert.deepEqual(verifier().receipt(valid, action), valid);
  const invalid = Object.entries(shared.invalid);
  assert.ok(invalid.length > 0);
  // Twice, since a failure must not be remembered as a success.
  for (const [name, given] of [...invalid, ...invalid]) assert.throws(() => verifier().receipt(given, action), { name: "Unverified" }, name);
  refuses(() => verifier().grant(first, action, null), /type is not/);
});

test("a root is remembered for its key alone, and not for ever", () => {
  verifiedRoots.clear();
  for (const given of [first, shared.valid["its sibling"]]) verifier().receipt(given, action);
  assert.equal(verifiedRoots.size, 1);
  refuses(() => verifier({ keys: [{ ...key, x: "Q".repeat(43) }] }).receipt(first, action), /signature does not match/);
  refuses(() => verifier({ keys: [{ ...key, kid: "next" }] }).receipt(first, action), /not among/);

  for (let n = 0; n < maxRoots; n++) {
    const leaf = { ...first, salt: `${n}`, path: undefined, signature: undefined };
    const root = createHash("sha256").update(`\0${leaf.type}\n${canonicalJson(leaf)}`).digest("hex");
    verifier().receipt(signed(leaf, `writ-receipt-root-v1\n${root}`), action);
  }
  assert.equal(verifiedRoots.size, maxRoots);
});

for (const [name, good, verify] of [
  ["shared receipt", first, (options, given, a = action) => verifier(options).receipt(given, a)],
  ["receipt", receipt, (options, given, a = action) => verifier(options).receipt(given, a)],
  ["grant", grant, (options, given, a = action) => verifier(options).grant(given, a, effects)],
]) {
  test(`a ${name} with any field edited, removed or added is refused`, () => {
    for (const field of [...Object.keys(good).filter((field) => good[field]), "extra"]) {
      refuses(() => verify({}, { ...good, [field]: `${good[field]}=` }), /signature does not match|type is not|not among/);
      if (field !== "extra") refuses(() => verify({}, { ...good, [field]: undefined }), /signature does not match|type is not|not among/);
    }
    assert.throws(() => verify({}, JSON.stringify(good).replace("{", '{"kid":"other",')), /repeated/);
    assert.throws(() => verify({}, undefined), /must be a JSON object/);
  });

  test(`a ${name} is refused when expired, or for another action or mandate`, () => {
    refuses(() => verify({ now: () => new Date(good.not_after) }, good), /expired/);
    refuses(() => verify({ now: undefined }, good), /expired/);
    refuses(() => verify({}, signed({ ...good, not_after: "never" })), good === first ? /signature/ : /expired/);
    refuses(() => verify({}, good, otherAction), /another action/);
    refuses(() => verify({ mandateId: "support" }, good), /another mandate/);
    refuses(() => verify({ mandateDigest: "0".repeat(64) }, good), /another digest/);
  });

  test(`a ${name} needs an operator's key`, () => {
    for (const scope of ["inline", "Operator"]) refuses(() => verify({ keys: [{ ...key, scope }] }, good), /operator's key/);
    refuses(() => verify({ keys: [key, { ...key, scope: "inline" }] }, good), /operator's key/);
  });
}

test("an inline key can be allowed for a pinned mandate's receipts alone", () => {
  const options = { keys: [{ ...key, scope: "inline" }], allowInline: true };
  assert.throws(() => verifier(options), /needs the mandate's digest/);
  const pinned = verifier({ ...options, mandateDigest: receipt.mandate_digest });
  assert.deepEqual(pinned.receipt(receipt, action), receipt);
  refuses(() => pinned.grant(grant, action, effects), /operator's key/);
});

test("only a permit is a permit, and only a grant is a grant", () => {
  for (const outcome of ["deny", "escalate"]) refuses(() => verifier().receipt(signed({ ...receipt, outcome }), action), /not permit/);
  refuses(() => verifier({ grantOnly: true }).receipt(receipt, action), /only a grant/);
  refuses(() => verifier().grant(receipt, action, null), /type is not/);
  refuses(() => verifier().receipt(grant, action), /type is not/);
});

test("a grant's effects are compared unless null says not to", () => {
  refuses(() => verifier().grant(grant, action, { ...effects, state: "8" }), /other effects/);
  assert.throws(() => verifier().grant(grant, action), TypeError);
  assert.throws(() => verifier().grant(grant, action, { ...effects, version: "8" }), /"version" is not a field/);
  assert.equal(verifier().grant(grant, action, null).caller, "tool");
});

test("a verifier that would check less than was meant cannot be made", () => {
  assert.throws(() => verifier({ mandateId: undefined }), /name the mandate/);
  assert.throws(() => verifier({ grant_only: true }), /"grant_only" is not a field/);
  for (const near of [{ Scope: "inline" }, { scope: "" }, { scope: null }]) {
    assert.throws(() => verifier({ keys: [{ ...key, ...near }] }), /`scope` must be spelled/);
  }
});

test("a key set is read as a JWKS", () => {
  const jwks = (...keys) => JSON.stringify({ keys });
  assert.deepEqual(parseKeys(jwks({ kty: "RSA" }, { ...key, kty: "OKP", crv: "Ed25519", use: "sig" })), [{ ...key, scope: "operator" }]);
  assert.throws(() => parseKeys(jwks()), /no Ed25519 key/);
  assert.throws(() => parseKeys(jwks({ kid: "a", x: "AAAA" })), /32 bytes/);
});
