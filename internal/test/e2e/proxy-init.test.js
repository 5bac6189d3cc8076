// The real filesystem and git servers, behind the files that `writ proxy init` drafts for them, unedited.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { binary, cleanEnv, startServer } from "./harness.js";

const secret = "hunter2";
const env = { ...cleanEnv, GIT_CONFIG_GLOBAL: devNull };

/** Makes a folder with a space in its name, and a function that writes files in it. */
function project(t) {
  const dir = join(realpathSync(mkdtempSync(join(tmpdir(), "writ-proxy-"))), "my project");
  t.after(() => rmSync(dirname(dir), { recursive: true }));
  const write = (files) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), text);
    }
  };
  return { dir, write };
}

/** Drafts the files, and connects a client under them. Every reply is searched for the secret. */
async function behindDraft(t, dir, command, client = new Client({ name: "test", version: "1" })) {
  const writ = (...args) => execFileSync(binary, args, { cwd: dirname(dir), env, stdio: "pipe" });
  writ("proxy", "init", "--name", "s", "--", ...command);
  writ("validate", "--strict", "s.yaml");
  writ("test", "s.test.yaml");
  const server = await startServer({ mandates: { "s.yaml": readFileSync(join(dir, "../s.yaml"), "utf8") } });
  t.after(() => client.close().finally(server.stop));
  const [approver, key] = ["approver", "caller"].map((role) => server.writ("principal", "add", role, "--role", role, "--mandate", "s"));
  await client.connect(new StdioClientTransport({
    command: binary,
    args: ["proxy", "--name", "s", "--mandate-id", "s", "--map", join(dir, "../s.map.yaml"), "--", ...command],
    env: { ...env, WRIT_ADDR: server.grpc, WRIT_KEY: key },
    stderr: "ignore",
  }));
  const call = async (name, args, onprogress = () => assert.fail(`${name} waits for approval`)) => {
    const { text } = (await client.callTool({ name, arguments: args }, undefined, { onprogress })).content[0];
    assert.doesNotMatch(text, new RegExp(secret));
    return text;
  };
  const approved = async (name, args) => {
    let asked = false;
    const text = await call(name, args, ({ message }) => {
      if (!asked) server.writ("approve", message.match(/req_\w+/)[0], "--yes", "--key", approver);
      asked = true;
    });
    assert.ok(asked, `${name} needed no approval: ${text}`);
    return text;
  };
  const until = async (name, args, pattern) => {
    while (!pattern.test(await call(name, args))) await setTimeout(50, null, { signal: t.signal });
  };
  return { call, approved, until };
}

test("the filesystem server works from a drafted map", { timeout: 120_000 }, async (t) => {
  const { dir, write } = project(t);
  write({ ".env": secret, "a b.txt": "plain", ".env.example": "KEY=", "api/.env": secret, "../other/a b.txt": secret });
  symlinkSync(".env", join(dir, "link"));
  // The client's first root becomes the server's own base for relative paths.
  const client = new Client({ name: "test", version: "1" }, { capabilities: { roots: {} } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [join(dir, "../other"), dir].map((root) => ({ uri: pathToFileURL(root).href })) }));
  const { call, approved, until } = await behindDraft(t, dir, [join(import.meta.dirname, "node_modules/.bin/mcp-server-filesystem"), dir], client);
  await until("list_allowed_directories", {}, /other/);

  assert.match(await call("list_directory", { path: "." }), /\[DIR\] api/);
  assert.equal(await call("read_text_file", { path: "a b.txt" }), "plain");
  assert.equal(await call("read_text_file", { path: ".env.example" }), "KEY=");
  for (const path of [".env", "./api/.env", "link", join(dir, ".env"), join(dir, "../other/a b.txt")]) {
    assert.match(await call("read_text_file", { path }), /^Writ: denied/);
  }
  assert.match(await call("read_multiple_files", { paths: ["a b.txt", ".env"] }), /^Writ: denied/);
  assert.match(await call("edit_file", { path: ".env", edits: [{ oldText: "h", newText: "H" }], dryRun: true }), /^Writ: denied/);
  assert.match(await call("move_file", { source: "api", destination: "open" }), /^Writ: denied/);
  assert.ok(existsSync(join(dir, "api/.env")));
  await approved("write_file", { path: "new.txt", content: "new" });
  assert.equal(readFileSync(join(dir, "new.txt"), "utf8"), "new");
});

test("the git server works from a drafted map", { timeout: 120_000 }, async (t) => {
  const { dir, write } = project(t);
  const git = (...args) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).trim();
  write({ ".env": secret, "a.txt": "one\n" });
  git("init");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  git("add", ".");
  git("commit", "-m", "first");
  // Where a name is both a branch and the start of a blob's id, git takes the branch and the server the blob.
  const blob = git("rev-parse", "--short=8", "HEAD:.env");
  const command = [join(import.meta.dirname, "../../../.bin/e2e-git/bin/mcp-server-git"), "--repository", dir];
  const { call, approved, until } = await behindDraft(t, dir, command);
  const use = (name, args) => call(name, { repo_path: dir, ...args });
  await until("git_status", { repo_path: "." }, /nothing to commit/);

  write({ "a.txt": "two\n", "api/.env": secret });
  assert.match(await use("git_diff_unstaged"), /\+two/);
  for (const files of [["."], ["api"], ["api/.env"], ["*"], ["api/.[e]nv"], [":!a.txt"], ["a.txt", join(dir, "api")]]) {
    assert.match(await use("git_add", { files }), /^Writ: denied/, files.join());
  }
  assert.match(await approved("git_add", { repo_path: dir, files: ["a.txt"] }), /staged successfully/);
  assert.match(await use("git_diff_staged"), /\+two/);
  assert.match(await approved("git_commit", { repo_path: dir, message: "second" }), /committed/);
  assert.match(await use("git_log"), /second/);
  assert.match(await use("git_show", { revision: "HEAD" }), /\+two/);
  assert.equal(await use("git_show", { revision: "HEAD~1:a.txt" }), "one\n");
  assert.match(await use("git_diff", { target: "HEAD~1" }), /\+two/);
  assert.match(await use("git_show", { revision: blob }), /^Writ: not run/);
  git("branch", blob);
  assert.match(await use("git_show", { revision: blob }), /second/);

  write({ ".env": `${secret}!` });
  assert.match(await use("git_diff_unstaged"), /^Writ: denied/);
  assert.match(await use("git_diff", { target: "HEAD" }), /^Writ: denied/);
  git("rm", "-f", ".env");
  assert.match(await use("git_diff_staged"), /^Writ: denied/);
  git("commit", "-m", "third");
  // It is gone from the folder, and still in the history.
  for (const revision of ["HEAD", "HEAD~2", "HEAD~1:.env"]) assert.match(await use("git_show", { revision }), /^Writ: denied/);
  assert.match(await use("git_diff", { target: "HEAD~1" }), /^Writ: denied/);
  assert.match(await use("git_show", { repo_path: join(dir, ".git"), revision: "HEAD~1:a.txt" }), /^Writ: not run/);
});
