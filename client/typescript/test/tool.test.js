import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Code, ConnectError } from "@connectrpc/connect";
import { ExecutionFailed, OutcomeUnknown, Refusal, State, Tool } from "writ-client";

import { relay, serve } from "./stage.js";

const server = await serve(after);
let users = 0;

/** A delete_user tool with a user of its own. `ran` lists its executions. */
function deletion(client = server.client(), options = {}) {
  const stage = { args: { target: `users/${++users}` }, state: "1", ran: [] };
  stage.tool = new Tool(client, {
    mandateId: "support",
    plan: (args) => ({
      action: { agent: "support-agent", kind: "administrative", verb: "delete_user", target: args.target, parameters: args, justification: "Asked." },
      effects: { summary: `Delete ${args.target}`, state: stage.state },
    }),
    execute: (args, approved) => (stage.ran.push(approved), "deleted"),
    ...options,
  });
  return stage;
}

async function approved(...settings) {
  const stage = deletion(...settings);
  const { token, message } = await stage.tool.preview(stage.args);
  const { request: { id } } = await server.approver.approve({ preview: message });
  return Object.assign(stage, {
    token,
    confirm: (options) => stage.tool.confirm(stage.args, token, options),
    history: async () => (await server.approver.getRequest({ requestId: id })).request,
  });
}

test("a model's calls execute once, and only after an approval", async () => {
  const { tool, args, ran } = deletion(undefined, { inbox: true });
  const { status, confirm_token, request_id: requestId } = await tool.call(args);
  assert.equal(status, "preview");
  const confirm = { ...args, dry_run: false, confirm_token };
  assert.equal((await tool.call(confirm)).reason, "APPROVAL_PENDING");
  await server.approver.approve({ requestId });

  for (const dry_run of [true, undefined, null]) assert.equal((await tool.call({ ...confirm, dry_run })).status, "preview");
  for (const dry_run of ["false", "true", 0]) await assert.rejects(tool.call({ ...confirm, dry_run }), /true or false/);
  for (const confirm_token of [undefined, "", "made-up", 1]) assert.equal((await tool.call({ ...confirm, confirm_token })).reason, "TOKEN_INVALID");
  assert.equal((await tool.call({ ...confirm, target: "users/other" })).reason, "ACTION_CHANGED");
  assert.equal(ran.length, 0);

  const replies = await Promise.all([1, 2, 3].map(() => tool.call(confirm)));
  assert.deepEqual(replies.map((reply) => reply.reason ?? reply.status).sort(), ["ALREADY_USED", "ALREADY_USED", "done"]);
  assert.deepEqual(replies.find((reply) => reply.status === "done"), { status: "done", result: "deleted", reported: true });
  assert.deepEqual(ran.map(({ grant, effects }) => [grant.approvers, effects.state]), [[["approver"], "1"]]);
  assert.equal((await server.approver.getRequest({ requestId })).request.state, State.SUCCEEDED);
});

test("a denial, a rejection and a change of state are refusals", async () => {
  const { tool, args, ran } = deletion(undefined, { inbox: true });
  assert.equal((await tool.call({ target: "staff/1" })).reason, "DENIED");
  const { confirm_token, request_id: requestId } = await tool.call(args);
  await server.approver.reject({ requestId, comment: "Wrong account." });
  for (const dry_run of [false, true]) {
    const { reason, message } = await tool.call({ ...args, dry_run, confirm_token });
    assert.equal(reason, "REJECTED");
    assert.match(message, /Wrong account/);
  }

  const changed = await approved();
  changed.state = "2";
  await assert.rejects(changed.confirm(), { name: "Refusal", reason: "EFFECTS_CHANGED" });
  changed.state = 1;
  await assert.rejects(changed.confirm(), /must be text/);
  assert.deepEqual([ran, changed.ran], [[], []]);
});

test("a dry run reaches the inbox when there is no link to approve by", async (t) => {
  for (const approvalUrl of ["", "https://writ.example/approvals#x"]) {
    const { tool, args } = deletion(await relay(t, server, { preview: async (request, forward) => ({ ...(await forward(request)), approvalUrl }) }));
    assert.equal((await tool.call(args)).request_id === undefined, approvalUrl !== "");
  }
});

test("a preview says that only the user may approve", async (t) => {
  const preview = async (request, forward) => {
    const reply = await forward(request);
    reply.needs[0].onlyRequester = true;
    return reply;
  };
  const { tool, args } = deletion(await relay(t, server, { preview }));
  assert.equal((await tool.preview(args)).needs[0].onlyRequester, true);
  assert.deepEqual((await tool.call(args)).needs, [{ quorum: 1, group: "", exclude_requester: false, only_requester: true }]);
});

test("requestApproval waits for the answer, under a token of the tool's ttl", async (t) => {
  const requestApproval = async (request, forward) => {
    const waiting = forward(request);
    await server.approver.approve({ preview: request.preview });
    return waiting;
  };
  const client = await relay(t, server, { requestApproval });
  const { tool, args } = deletion(client, { ttlMs: 3_600_000 });
  const preview = await tool.preview(args);
  assert.ok(preview.expiresAt - Date.now() > 3_000_000);
  assert.equal((await client.requestApproval(preview, { waitMs: 60_000 })).state, State.APPROVED);
});

test("lost replies are retried with one attempt id", async (t) => {
  const attempts = [];
  const loseFirst = (calls = 0) => async (request, forward, cut) => {
    attempts.push(request.attemptId);
    const reply = await forward(request);
    if (++calls === 1) cut();
    if (calls === 2) throw new ConnectError("", Code.Unavailable);
    return reply;
  };
  const stage = await approved(await relay(t, server, { confirm: loseFirst(), report: loseFirst() }));
  assert.deepEqual(await stage.confirm(), { result: "deleted", unreported: undefined });
  assert.deepEqual([attempts.length, new Set(attempts).size, stage.ran.length], [6, 1, 1]);
});

test("an OK without a grant that holds executes nothing", async (t) => {
  const earlier = await approved();
  await earlier.confirm();
  const { grant } = earlier.ran[0];
  const replayed = Object.fromEntries(Object.entries(grant).map(([name, value]) => [name.replace(/_(.)/g, (_, c) => c.toUpperCase()), value]));
  for (const [confirm, message, args] of [
    [() => ({}), /no grant/],
    [() => ({ grant: {} }), /type is not/],
    [() => ({ grant: replayed }), /another action/],
    [() => ({ grant: replayed }), /other effects/, earlier.args],
  ]) {
    const stage = deletion(await relay(t, server, { confirm }));
    stage.state = "2";
    await assert.rejects(stage.tool.confirm(args ?? stage.args, "token"), { name: "Unverified", message });
    assert.deepEqual(stage.ran, []);
  }

  const edit = async (request, forward) => ({ grant: { ...(await forward(request)).grant, approvers: ["another"] } });
  const edited = await approved(await relay(t, server, { confirm: edit }));
  await assert.rejects(edited.confirm(), /signature does not match/);
  assert.deepEqual(edited.ran, []);
  assert.match((await edited.history()).reportDetail, /^not executed/);
});

test("a failure is reported without its message, and never reads as a refusal", async () => {
  const cause = new Refusal("DENIED", "private words");
  const stage = await approved(undefined, { execute: () => Promise.reject(cause) });
  const call = stage.tool.call({ ...stage.args, dry_run: false, confirm_token: stage.token });
  await assert.rejects(call, { name: "ExecutionFailed", cause, unreported: undefined });
  const { state, reportDetail } = await stage.history();
  assert.deepEqual([state, reportDetail], [State.FAILED, "the tool threw Refusal"]);
});

test("an execution that times out or is cancelled is unknown until it is reported", async () => {
  const controller = new AbortController();
  for (const execute of [
    () => Promise.reject(new DOMException("", "TimeoutError")),
    () => Promise.reject(new TypeError("fetch failed", { cause: { code: "UND_ERR_HEADERS_TIMEOUT" } })),
    () => Promise.reject(new ConnectError("", Code.DeadlineExceeded)),
    () => Promise.reject(new OutcomeUnknown()),
    () => (controller.abort(), Promise.reject(new Error("stopped"))),
  ]) {
    const stage = await approved(undefined, { execute });
    const error = await stage.confirm({ signal: controller.signal }).catch((thrown) => thrown);
    assert.ok(error instanceof OutcomeUnknown && error instanceof ExecutionFailed);
    assert.equal((await server.client().status(error.requestId)).state, State.GRANTED);
    await server.client().report(error.handle, { succeeded: true });
    assert.equal((await stage.history()).state, State.SUCCEEDED);
  }
});

test("a result survives a report that fails", async (t) => {
  const stage = await approved(await relay(t, server, { report: () => Promise.reject(new ConnectError("", Code.Unauthenticated)) }));
  const { result, unreported } = await stage.confirm();
  assert.deepEqual([result, unreported.code, (await stage.history()).state], ["deleted", Code.Unauthenticated, State.GRANTED]);
});
