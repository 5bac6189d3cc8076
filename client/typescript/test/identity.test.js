// A workload's token in a file, and users' tokens, against a server that trusts a local issuer.

import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { inspect } from "node:util";

import { Code } from "@connectrpc/connect";
import { Tool } from "writ-client";

import { bin, run, scratch, serveIn } from "./stage.js";

const users = "https://users.example";
const cluster = "https://cluster.example";
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

function mint(sub, iss = users, life = 3600) {
  const claims = { iss, aud: "writ", sub, exp: Math.floor(Date.now() / 1000) + life, tenant: `of-${sub}` };
  const text = [{ alg: "RS256", kid: "k" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${text}.${sign("sha256", Buffer.from(text), privateKey).toString("base64url")}`;
}

const dir = scratch(after);
const at = (name) => join(dir, name);
const shared = { audience: "writ", jwks_file: "jwks" };
writeFileSync(at("jwks"), JSON.stringify({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "k" }] }));
writeFileSync(at("issuers.json"), JSON.stringify({
  issuers: [{ ...shared, name: "cluster", url: cluster }, { ...shared, name: "users", url: users, users: { claims: ["tenant"] } }],
}));
await run(bin, ["principal", "add", "pod", "--role", "caller", "--issuer", "cluster", "--subject", "pod", "--mandate", "support", "--data", at("data")]);
const server = await serveIn(dir, after, "--issuers", at("issuers.json"));

const action = (verb, name) => ({ agent: "a", onBehalfOf: name, kind: "administrative", verb, target: `users/${name}`, justification: "Asked." });
const lookUp = action("get_user", "ann");

test("a key file is followed", async () => {
  writeFileSync(at("old"), mint("pod", cluster, -3600));
  writeFileSync(at("new"), `\uFEFF${mint("pod", cluster)}\r\n`, "utf16le");
  symlinkSync("old", at("token"));
  const client = server.client({ keyFile: at("token") });
  assert.equal((await client.check("support", lookUp)).error.code, Code.Unauthenticated);

  writeFileSync(at("old"), ""); // The last token that was read has expired, so only a wait can help.
  symlinkSync("new", at("next"));
  setTimeout(() => renameSync(at("next"), at("token")), 50);
  assert.ok((await client.check("support", lookUp)).permitted);

  rmSync(at("token"));
  assert.ok((await client.check("support", lookUp)).permitted);
});

test("no error shows a token", async () => {
  writeFileSync(at("two"), "hunter22 hunter22");
  for (const [keyFile, cause] of [[at("two"), /a space/], ["eyJhunter22", /looks like a key/]]) {
    assert.throws(() => server.client({ keyFile }), ({ message }) => cause.test(message) && !message.includes("hunter22"));
  }
  for (const userToken of ["hunter22", "hunter22\nx"]) {
    const { error } = await server.client().check("support", lookUp, { userToken });
    assert.equal(error.code, Code.Unauthenticated);
    assert.doesNotMatch(inspect(error), /hunter22/);
  }
});

test("a token is for one call", async () => {
  const client = server.client();
  const [own, other, none] = await Promise.all([mint("ann"), mint("bob"), undefined].map((userToken) => client.check("support", lookUp, { userToken })));
  assert.deepEqual([own.permitted, other.error?.code, none.permitted], [true, Code.PermissionDenied, true]);
});

test("users share a tool, whose second phase needs no token and refuses another user's", async () => {
  const given = [];
  const tool = new Tool(server.client(), {
    mandateId: "support",
    inbox: true,
    plan: (...call) => (given.push(call), { action: action("delete_user", call[0].name), effects: { summary: "Delete" } }),
    execute: (...call) => (given.push(call), "deleted"),
  });
  await Promise.all(["u1", "u2", "u3", "u4"].map(async (name, i) => {
    const userToken = mint(name);
    assert.equal(JSON.parse((await tool.preview({ name }, { userToken })).userJson).tenant, `of-${name}`);
    const shown = await tool.call({ name }, { userToken });
    await server.approver.approve({ requestId: shown.request_id });
    await assert.rejects(tool.confirm({ name }, shown.confirm_token, { userToken: mint("bob") }));
    const done = await tool.call({ name, dry_run: false, confirm_token: shown.confirm_token }, i % 2 ? { userToken } : {});
    assert.deepEqual(done, { status: "done", result: "deleted", reported: true });
    assert.ok(!JSON.stringify([shown, given]).includes(userToken));
  }));
});
