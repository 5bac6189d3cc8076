// Runs the commands of docs/http.md as they are written, with real curl and a real Connect client.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { startServer } from "./harness.js";

const root = join(import.meta.dirname, "../../..");
const starter = (name) => readFileSync(join(root, "internal/policy/starter/files", name), "utf8");
const page = readFileSync(join(root, "docs/http.md"), "utf8");
const [twoPhases, bufExport, plainCheck] = [...page.matchAll(/```sh\n(.*?)```/gs)].map((block) => block[1]);
const replies = (output) => output.split("\n").filter(Boolean).map((line) => JSON.parse(line));

/** Lays a folder out as `make run` leaves a checkout, and gives a function that runs a script there. */
async function checkout(t) {
  const server = await startServer({ mandates: { "support.yaml": starter("support.yaml"), "sandbox.yaml": starter("sandbox.yaml") } });
  t.after(server.stop);
  const cwd = join(server.data, "..");
  mkdirSync(join(cwd, ".writ/actions"), { recursive: true });
  symlinkSync(join(root, "proto"), join(cwd, "proto"));
  for (const name of ["support.json", "sandbox.json"]) writeFileSync(join(cwd, ".writ/actions", name), starter(name));
  for (const role of ["caller", "approver", "auditor"]) {
    const mandates = role === "auditor" ? [] : ["--mandate", "support", "--mandate", "sandbox"];
    writeFileSync(join(cwd, ".writ", `${role}.key`), server.writ("principal", "add", role, "--role", role, ...mandates));
  }
  const env = { ...process.env, PATH: join(root, ".bin") + delimiter + process.env.PATH, no_proxy: "localhost" };
  return (script) => execFileSync("sh", ["-ec", script.replaceAll("localhost:8750", new URL(server.url).host)], { cwd, env, encoding: "utf8" });
}

test("curl takes a delete_user from Preview to Report, and buf curl streams its entries", async (t) => {
  const run = await checkout(t);
  const [pending, approved, granted, reported] = replies(run(twoPhases));
  assert.equal(pending.code, "failed_precondition");
  assert.match(pending.message, /^APPROVAL_PENDING: /);
  assert.equal(approved.request.state, "STATE_APPROVED");
  assert.deepEqual([granted.grant.request_id, granted.grant.approvers], [approved.request.id, ["approver"]]);
  assert.deepEqual(reported, {});
  assert.match(run(bufExport), /requested.*approved.*granted.*"checkpoint"/s);
  assert.equal(JSON.parse(run(plainCheck)).outcome, "permit");
});

test("buf curl takes a delete_user from Preview to Report", async (t) => {
  const run = await checkout(t);
  const call = `call() { buf curl --schema proto "http://localhost:8750/writ.v1.$2" -H "Authorization: Bearer $(cat .writ/$1.key)" -d "$3" 2>&1 |
    tr -d '\\n' | sed 's/": */":/g'; echo; }`;
  const [pending, approved, granted, reported] = replies(run(twoPhases.replace(/^call\(\).*?^}/ms, () => call)));
  assert.match(pending.message, /^APPROVAL_PENDING: /);
  assert.equal(granted.grant.request_id, approved.request.id);
  assert.deepEqual(reported, {});
});
