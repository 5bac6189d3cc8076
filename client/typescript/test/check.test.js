import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { canonicalJson, Client, parseJson, Verifier } from "writ-client";
import { Outcome } from "writ-client/gen/writ/v1/decision_pb";

import { serverUrl } from "../dist/connection.js";
import { readRepo, relay, run, scratch, serve, write } from "./stage.js";

const server = await serve(after);
const client = server.client();
const cases = parseJson(readRepo("internal/test/conformance/cases.json"));
const denied = { ...write, target: "/etc/passwd" };

function assertError(decision, code, reason = /./) {
  assert.deepEqual([decision.permitted, decision.outcome, decision.code, decision.receipt], [false, "error", code, undefined]);
  assert.match(decision.error.message, reason);
}

test("each outcome comes with a verified receipt", async () => {
  const permit = await client.check("sandbox", write);
  assert.deepEqual([permit.permitted, permit.clause], [true, "permit-workspace"]);
  const offline = new Verifier({ keys: await client.trustedKeys(), mandateId: "sandbox" });
  assert.deepEqual(offline.receipt(JSON.stringify(permit.receipt), write), permit.receipt);

  const deny = await client.check("sandbox", denied);
  assert.deepEqual([deny.permitted, deny.receipt.outcome, deny.error.reason], [false, "deny", "DENIED"]);
  const escalate = await client.check("support", { ...write, kind: "transaction", verb: "refund", amount: { value: "51", currency: "USD" } });
  assert.deepEqual([escalate.permitted, escalate.outcome, escalate.error.reason], [false, "escalate", "NEEDS_APPROVAL"]);

  const inline = await client.checkInline(cases.mandates.sandbox, write);
  assert.equal(inline.permitted, true);
  assert.throws(() => offline.receipt(inline.receipt, write), /operator's key/);
});

test("signatures are shared only on request", async () => {
  assert.equal((await client.check("sandbox", write)).receipt.type, "hanria-receipt-v1");
  const sharing = server.client({ sharedSignature: true });
  const decisions = await Promise.all(Array.from({ length: 20 }, () => sharing.check("sandbox", write)));
  decisions.push(await sharing.checkInline(cases.mandates.sandbox, write));
  for (const { permitted, receipt } of decisions) assert.deepEqual([permitted, receipt.type], [true, "writ-shared-receipt-v1"]);
  assert.throws(() => new Client({ sharedSignature: "false" }), /true or false/);
});

test("the conformance cases get their answers", async () => {
  assert.ok(cases.decisions.length > 0);
  for (const { name, mandate, action, action_json, outcome, code, clause } of cases.decisions) {
    const got = await client.checkInline(cases.mandates[mandate], action_json ?? canonicalJson(action));
    assert.deepEqual([name, got.outcome, got.code, got.clause], [name, outcome, code, clause || undefined]);
  }
});

test("a large integer is signed digit for digit", async () => {
  const text = readRepo("internal/policy/starter/files/sandbox.json").replace('"kind"', '"parameters": {"id": 9007199254740993}, "kind"');
  const { receipt } = await client.check("sandbox", text);
  const action = (id) => ({ ...write, target: "/workspace/project/report.txt", justification: JSON.parse(text).justification, parameters: { id } });
  const offline = new Verifier({ keys: await client.trustedKeys(), mandateId: "sandbox" });
  offline.receipt(receipt, action(9007199254740993n));
  assert.throws(() => offline.receipt(receipt, action(9007199254740992n)), /another action/);
  assertError(await client.check("sandbox", action(2 ** 53)), "unreadable", /bigint/);
});

test("bad input is an error, and nothing is thrown", async () => {
  assertError(await client.check("sandbox", { ...write, counterParty: "x" }), "unreadable", /counterParty/);
  assertError(await client.check("sandbox", { ...write, target: "/workspace/project/\ud800" }), "unreadable", /surrogate/);
  assertError(await client.check("sandbox", undefined), "unreadable");
  assertError(await client.check("sandbox", { ...write, justification: "x".repeat(1 << 20) }), "too_large");
  assertError(await client.checkInline("default: deny", write), "invalid_mandate", /YAML/);
});

test("a refused key, a silent server, a cancelled call and a dead server are errors", async (t) => {
  assertError(await server.client({ key: "wrong" }).check("sandbox", write), "call_failed", /unauthenticated/);
  const silent = await relay(t, server, { check: () => new Promise(() => {}) }, { timeoutMs: 50 });
  assertError(await silent.check("sandbox", write), "call_failed", /deadline/);
  assertError(await client.check("sandbox", write, { signal: AbortSignal.abort() }), "call_failed", /abort/);

  const doomed = await serve((cleanup) => t.after(cleanup));
  const orphan = doomed.client();
  assert.equal((await orphan.check("sandbox", write)).permitted, true);
  await doomed.stop();
  assertError(await orphan.check("sandbox", write), "call_failed");
});

test("a permit that its receipt does not bear out is an error", async (t) => {
  const permit = await client.check("sandbox", write);
  const edit = (change) => async (request, forward) => ({ decision: { ...(await forward(request)).decision, ...change } });
  const swap = (change) => (request, forward) => forward({ ...request, ...change });
  const inline = { mandateId: "", mandateText: canonicalJson(cases.mandates.sandbox) };
  assert.equal(permit.permitted, true);
  for (const [mandateId, action, check, reason] of [
    ["sandbox", write, () => ({}), /no outcome/],
    ["sandbox", write, edit({ outcome: 9 }), /no outcome/],
    ["sandbox", write, edit({ receipt: undefined }), /no receipt/],
    ["sandbox", denied, edit({ outcome: Outcome.PERMIT }), /says deny/],
    ["sandbox", denied, swap({ actionJson: readRepo("internal/policy/starter/files/sandbox.json") }), /another action/],
    ["support", write, swap({ mandateId: "sandbox" }), /another mandate/],
    [undefined, write, swap({ mandateId: "sandbox" }), /another mandate/],
    ["sandbox", write, swap(inline), /operator's key/],
  ]) assertError(await (await relay(t, server, { check })).check(mandateId, action), "unverified", reason);

  const swapped = await relay(t, server, { check: swap(inline) });
  assertError(await swapped.checkInline({ ...cases.mandates.sandbox, purpose: "Another." }, write), "unverified", /another digest/);
});

test("keys are fetched again on an unknown kid, unless they are pinned", async (t) => {
  const retired = { kid: "retired", x: Buffer.alloc(32, 1).toString("base64url"), scope: "operator" };
  let fetches = 0;
  const hooks = { getKeys: (request, forward) => (++fetches === 1 ? { keys: [retired] } : forward(request)) };
  const rotating = await relay(t, server, hooks);
  assert.deepEqual(await rotating.trustedKeys(), [retired]);
  for (let i = 0; i < 2; i++) assert.equal((await rotating.check("sandbox", write)).permitted, true);
  assert.ok(!(await rotating.trustedKeys((await client.check("sandbox", write)).receipt.kid)).some((key) => key.kid === "retired"));
  assertError(await (await relay(t, server, hooks, { keys: [retired] })).check("sandbox", write), "unverified", /not among/);
  assert.equal(fetches, 2);
});

test("a key that the server stops publishing is trusted for a minute at most", async (t) => {
  const other = { kid: "other", x: Buffer.alloc(32, 1).toString("base64url"), scope: "operator" };
  let revoked = false;
  const caching = await relay(t, server, { getKeys: (request, forward) => (revoked ? { keys: [other] } : forward(request)) });
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  assert.equal((await caching.check("sandbox", write)).permitted, true);
  revoked = true;
  t.mock.timers.tick(59_000);
  assert.equal((await caching.check("sandbox", write)).permitted, true);
  t.mock.timers.tick(1000);
  assertError(await caching.check("sandbox", write), "unverified", /not among/);
});

test("TLS trusts only the CA that it is given", async (t) => {
  const cleanup = (step) => t.after(step);
  const dir = scratch(cleanup);
  const [cert, key] = [join(dir, "cert.pem"), join(dir, "key.pem")];
  await run("openssl", [
    "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "1",
    "-subj", "/CN=writ-test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key,
  ]);
  const secure = await serve(cleanup, "--tls-cert", cert, "--tls-key", key);
  assert.equal((await secure.client({ tls: { ca: readFileSync(cert) } }).check("sandbox", write)).permitted, true);
  assertError(await secure.client({ tls: {} }).check("sandbox", write), "call_failed", /self.signed/);
  assertError(await secure.client().check("sandbox", write), "call_failed");
});

test("plain text is for loopback, or for whoever asks", () => {
  for (const addr of ["127.0.0.1:1", "127.9.9.9:1", "LOCALHOST:1", "[::1]:1"]) assert.equal(serverUrl({ addr }), `http://${addr}`);
  for (const addr of ["writ.example:1", "127.0.0.1.example:1", "localhost.example:1", "192.0.2.1:1", "[2001:db8::1]:1"]) {
    assert.equal(serverUrl({ addr }), `https://${addr}`);
    assert.equal(serverUrl({ addr, insecure: "false" }), `https://${addr}`);
    assert.equal(serverUrl({ addr, insecure: true }), `http://${addr}`);
  }
  for (const addr of ["http://localhost:1", "localhost", "localhost:1@writ.example:1", "::1:1"]) assert.throws(() => serverUrl({ addr }), /HOST:PORT/);
});

test("a bad configuration is refused without showing the key", () => {
  for (const [config, cause] of [
    [{ tls: {}, insecure: true }, /choose one/],
    [{ timeoutMs: 0 }, /timeoutMs/],
    [{ address: "x" }, /"address" is not a field/],
    [{ keys: [] }, /no Ed25519 key/],
    [{ key: "hidden\nvalue" }, /^(?!.*hidden).*copy it again/],
  ]) assert.throws(() => new Client({ addr: server.grpc, ...config }), cause);
});
