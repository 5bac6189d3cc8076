// A real server for the tests, and a relay that can alter or lose its replies.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http2";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { createClient } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { Client } from "writ-client";
import { ApprovalService } from "writ-client/gen/writ/v1/approval_service_pb";
import { DecisionService } from "writ-client/gen/writ/v1/decision_service_pb";

export const run = promisify(execFile);
export const repo = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const readRepo = (path) => readFileSync(repo(path), "utf8");
export const bin = resolve(process.env.WRIT_BIN ?? repo(".bin/writ"));

// A developer's own settings must not reach a test's server or client.
for (const name of Object.keys(process.env)) if (name.startsWith("WRIT_")) delete process.env[name];

export const write = { agent: "coding-agent", kind: "file", verb: "write", target: "/workspace/project/a", justification: "Save it." };

const folders = [];
process.on("exit", () => folders.forEach((dir) => rmSync(dir, { recursive: true, force: true, maxRetries: 5 })));

export function scratch(after) {
  const dir = mkdtempSync(join(tmpdir(), "writ-ts-"));
  // Hooks run in the order in which they were added, and a server that is added later still writes here.
  after(() => folders.push(dir));
  return dir;
}

export function serve(after, ...flags) {
  return serveIn(scratch(after), after, ...flags);
}

export async function serveIn(dir, after, ...flags) {
  const data = join(dir, "data");
  const mandates = join(dir, "mandates");
  mkdirSync(mandates);
  for (const name of ["sandbox.yaml", "support.yaml"]) copyFileSync(repo(`internal/policy/starter/files/${name}`), join(mandates, name));
  copyFileSync(repo("client/testdata/refunds.yaml"), join(mandates, "refunds.yaml"));
  const keys = {};
  for (const role of ["caller", "approver"]) {
    const { stdout } = await run(bin, ["principal", "add", role, "--role", role, "--mandate", "sandbox", "--mandate", "support", "--mandate", "refunds", "--data", data]);
    keys[role] = stdout.trim();
  }
  return replica({ dir, keys }, after, ...flags);
}

/** Starts a server on a folder that is set up, which another may be using. */
export async function replica({ dir, keys }, after, ...flags) {
  const child = spawn(bin, ["serve", "--data", join(dir, "data"), "--mandates", join(dir, "mandates"), "--grpc-addr", "127.0.0.1:0", ...flags], {
    env: { ...process.env, WRIT_HTTP_ADDR: "127.0.0.1:0" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const stop = () => (child.kill("SIGKILL"), exited);
  after(stop);
  const { grpc, http } = await new Promise((listening, fail) => {
    let log = "";
    createInterface(child.stderr)
      .on("line", (line) => (line.includes('"msg":"listening"') ? listening(JSON.parse(line)) : (log += line)))
      .on("close", () => fail(new Error(`the server did not start: ${log}`)));
  });

  const client = (config) => new Client({ addr: grpc, key: keys.caller, ...config });
  const approver = createClient(ApprovalService, client({ key: keys.approver }).transport);
  return { dir, grpc, http, keys, stop, client, approver };
}

/** Each hook is (request, forward, cut) => reply, where cut() breaks the connection. */
export async function relay(t, server, hooks, config) {
  const upstream = createClient(DecisionService, server.client().transport);
  const sockets = new Set();
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const methods = DecisionService.methods.map(({ localName: name }) => [
    name,
    (request) => (hooks[name] ? hooks[name](request, upstream[name], cut) : upstream[name](request)),
  ]);
  const listener = createServer(connectNodeAdapter({ routes: (router) => router.service(DecisionService, Object.fromEntries(methods)) }));
  listener.on("connection", (socket) => sockets.add(socket));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => (listener.close(), cut()));
  return server.client({ addr: `127.0.0.1:${listener.address().port}`, ...config });
}
