import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { startServer } from "./harness.js";

test("the official client reaches the filesystem server only as the mandate allows", { timeout: 60_000 }, async (t) => {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "writ-proxy-")));
  mkdirSync(`${dir}/ws`);
  writeFileSync(`${dir}/ws/a`, "inside");
  writeFileSync(`${dir}/outside`, "outside");
  for (const name of ["link", "\u00e9"]) symlinkSync(`${dir}/outside`, `${dir}/ws/${name}`);
  const clause = (effect, verb) => ({ id: verb, effect, match: { kind: ["file"], verb: [verb], target_prefix: [`${dir}/ws/`] } });
  const mandate = { schema_version: "writ-1", mandate_id: "m", purpose: "A test.", default: "deny", clauses: [clause("escalate", "write"), clause("permit", "read")] };
  const server = await startServer({ mandates: { "m.json": JSON.stringify(mandate) } });
  const client = new Client({ name: "test", version: "1" });
  t.after(() => client.close().then(server.stop).finally(() => rmSync(dir, { recursive: true })));
  const [approver, auditor, key] = ["approver", "auditor", "caller"].map((role) =>
    server.writ("principal", "add", role, "--role", role, ...(role === "auditor" ? [] : ["--mandate", "m"])));
  const command = resolve(process.env.WRIT_BIN ?? join(import.meta.dirname, "../../../.bin/writ"));
  const proxy = ["proxy", "--name", "files", "--mandate-id", "m", "--map", "filesystem"];
  const env = { PATH: process.env.PATH, WRIT_ADDR: server.grpc, WRIT_KEY: key, WRIT_SHADOW: `${dir}/shadow` };
  await client.connect(new StdioClientTransport({
    command,
    args: [...proxy, "--wait", "0s", "--",
      "sh", "-c", 'tee "$1/seen" | "$0" "$1"', join(import.meta.dirname, "node_modules/.bin/mcp-server-filesystem"), dir],
    env,
  }));
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
  const read = (path) => call("read_text_file", { path });
  const arrived = () => readFileSync(`${dir}/seen`, "utf8").split("tools/call").length - 1;

  while ((await read(`${dir}/ws/a`)) !== "inside") await setTimeout(100, null, { signal: t.signal }); // until the key is loaded
  for (const path of [`${dir}/outside`, `${dir}/ws/link`, "outside"]) assert.match(await read(path), /^Writ: denied/);
  for (const path of ["~/outside", `${dir}/ws/e\u0301`, 7]) assert.match(await read(path), /^Writ: not run/);
  assert.match(await call("move_file", { source: `${dir}/ws/a`, destination: `${dir}/b` }), /^Writ: denied/);
  const write = () => call("write_file", { path: `${dir}/ws/a`, content: "new" });
  assert.match(await write(), /must approve/);
  assert.equal(arrived(), 1);

  server.writ("approve", server.writ("pending", "--key", approver).split(" ")[0], "--yes", "--key", approver);
  assert.equal((await Promise.all([write(), write()])).filter((text) => text.startsWith("Writ: ")).length, 1);
  assert.equal(readFileSync(`${dir}/ws/a`, "utf8"), "new");
  while (!/grant[^]*(report|succeeded)/.test(server.writ("audit", "export", "--key", auditor))) await setTimeout(50, null, { signal: t.signal });

  const shadow = [...proxy, "--shadow", `${dir}/week.jsonl`, "--", "cat"];
  const denied = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "read_file", arguments: { path: `${dir}/outside` } } })}\n`;
  const watcher = spawn(command, shadow, { env, stdio: ["pipe", "pipe", "ignore"] });
  t.after(() => watcher.kill());
  watcher.stdin.write(denied);
  assert.equal(String(await once(watcher.stdout, "data")), denied);
  writeFileSync(`${dir}/m.json`, JSON.stringify(mandate));
  assert.match(server.writ("test", "--mandate", `${dir}/m.json`, `${dir}/week.jsonl`), /1 passed/);

  await server.restart(async () => assert.match(await read(`${dir}/ws/a`), /^Writ: not run/));
  assert.equal(arrived(), 2);
});
