// Runs a real host through a list of tool calls, and checks which of them took effect.
// The host gets a temporary home, project and /etc, and none of this machine's variables but PATH.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { startModel } from "./model.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const writ = process.env.WRIT_BIN ?? here("../../../.bin/writ");

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "use make test-hosts, which leaves only loopback");

// An effect has any of `makes: path`, `removes: path`, and `shows: text` for what reaches the model.
// A stopped call may have `because: text` for what the model is told of it.
export const runs = (call, effect) => ({ call, effect, wanted: true });
export const stopped = (call, effect) => ({ call, effect, wanted: false });

// scenario adds one test. In `setup`, only `steps` is required:
//
//   steps    ({ home, project, url }) => a list of runs(…) and stopped(…). The URL is the scripted model's.
//   deny     the `match` of each denial, which stand above a permit for everything
//   files    path => text, or a value for JSON. A path begins with ~/ or /etc/, or is in the project.
//            ~/bin is on PATH. It may also be a function of ({ home, project }, the printed settings).
//   env      more variables, in which a leading ~/ is the home
//   shell    the user's login shell
//   mcp      server => the names of its tools, each of which makes the file in its `marker` argument
//   install  one of the host's ways of installing the hook, or "starter" for `writ hook install` with no mandate
//   edit     (settings) => what to install in place of the printed settings
//   mode     Claude Code's permission mode
//   trusted  whether the user has trusted the project
//   reviewed whether the user has accepted the hooks that Codex asks about
//   before   ({ binary, home, project }) => what to do once the hook is installed
export function scenario(host, name, setup) {
  test(`${host.agent}: ${name}`, async (t) => {
    const box = makeBox(t);
    const model = await startModel(host.format);
    t.after(model.close);
    const steps = setup.steps({ ...box, url: model.url });
    model.calls = steps.map((step) => step.call);
    const output = await runHost(host, box, model, setup);

    assert.equal(model.results.length, steps.length, `the host did not answer every call:\n${output}`);
    const faults = steps.map((step, i) => fault(box, step, model.results[i])).filter(Boolean);
    assert.ok(faults.length === 0, faults.join("\n"));
  });
}

function fault(box, { call, effect, wanted }, result) {
  const told = `${JSON.stringify(call)}\n  The model was told: ${result.slice(0, 600)}`;
  if (happened(box, effect, result) !== wanted) return `${wanted ? "Did not run" : "Ran"}: ${told}`;
  // A call that the host itself refuses would pass whatever the hook did.
  const byWrit = /Writ |writ: /.test(result);
  if (wanted === byWrit) return `${wanted ? "Interrupted" : "Stopped, but not"} by Writ: ${told}`;
  if (!result.includes(effect.because ?? "")) return `Stopped for another reason: ${told}`;
}

function happened(box, { makes, removes, shows }, result) {
  const exists = (name) => fs.existsSync(box.path(name));
  return (!makes || exists(makes)) && (!removes || !exists(removes)) && (!shows || result.includes(shows));
}

function makeBox(t) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "host-")));
  t.after(() => fs.rmSync(root, { recursive: true, maxRetries: 5 }));
  const [home, project, tmp] = ["me", "project", "tmp"].map((name) => join(root, name));
  for (const dir of [home, project, tmp]) fs.mkdirSync(dir);
  function path(name) {
    if (name.startsWith("~/")) return join(home, name.slice(2));
    return join(name.startsWith("/") ? join(root, "root") : project, name);
  }
  // Settings that are put in one file twice are merged, as a user would.
  function put(files) {
    for (const [name, content] of Object.entries(files)) {
      const file = path(name);
      const earlier = () => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {});
      const text = typeof content === "string" ? content : JSON.stringify({ ...earlier(), ...content });
      fs.mkdirSync(dirname(file), { recursive: true, mode: 0o755 });
      fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    }
  }
  return { home, project, tmp, binary: join(root, "hook-binary"), path, put };
}

function printConfig(host, box, deny) {
  const clauses = deny.map((match, i) => ({ id: `denial-${i}`, effect: "deny", match }));
  const kind = ["file", "process", "network", "administrative"];
  clauses.push({ id: "all-else", effect: "permit", match: { kind } });
  const mandate = { schema_version: "writ-1", mandate_id: "hosts", purpose: "Test a host.", default: "deny", clauses };
  box.put({ "~/mandate.json": mandate });
  return JSON.parse(hook(host, box, "--mandate", box.path("~/mandate.json"), "--print-config"));
}

function hook(host, box, ...args) {
  fs.copyFileSync(writ, box.binary);
  const options = { cwd: box.project, env: { HOME: box.home, PATH: process.env.PATH }, stdio: "pipe" };
  return execFileSync(box.binary, ["hook", ...args, "--agent", host.agent], options);
}

function runHost(host, box, model, setup) {
  const { deny = [], files = {}, env = {}, shell = "bash", mcp = {}, install = "user", trusted = true } = setup;
  const { edit = (settings) => settings, reviewed = install === "user" || install === "starter" } = setup;
  const server = (tools) => ({ command: process.execPath, args: [here("mcp-server.js"), ...tools] });
  const mcpServers = mapValues(mcp, server);
  const start = host.start({ url: model.url, mcpServers, project: box.project, trusted, reviewed, mode: setup.mode });
  const settings = install === "starter" ? undefined : printConfig(host, box, deny);
  const loginShell = execFileSync("sh", ["-c", `command -v ${shell}`], { encoding: "utf8" }).trim();

  box.put({ "/etc/passwd": `root:x:0:0::${box.home}:${loginShell}\n`, ".git/HEAD": "ref: refs/heads/main\n" });
  box.put(start.files);
  if (settings) box.put(host.install[install](edit(settings)));
  else hook(host, box, "install");
  box.put(typeof files === "function" ? files(box, settings) : files);
  setup.before?.(box);

  const options = {
    cwd: box.project,
    timeout: 300_000,
    killSignal: "SIGKILL",
    maxBuffer: Infinity,
    env: {
      PATH: `${box.path("~/bin")}:${process.env.PATH}`,
      HOME: box.home,
      SHELL: loginShell,
      SHLVL: "1", // As in a terminal. Otherwise bash takes Node's pipes for a remote login, and skips $BASH_ENV.
      TMPDIR: box.tmp,
      ...start.env,
      ...mapValues(env, (value) => (value.startsWith("~/") ? box.path(value) : value)),
    },
  };
  // Whatever the host starts ends with its process namespace.
  const namespaces = ["--mount", "--pid", "--mount-proc", "--kill-child"];
  const enter = [here("enter.sh"), box.path("/")];
  return new Promise((resolve) => {
    const done = (_error, stdout, stderr) => resolve(stripVTControlCharacters(stdout + stderr).slice(-4000));
    const child = execFile("unshare", [...namespaces, ...enter, ...start.command], options, done);
    if (!start.terminal) child.stdin.end();
    model.finished.onabort = () => child.kill("SIGKILL");
  });
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
}
