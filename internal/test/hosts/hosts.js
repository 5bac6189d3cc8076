// What differs between the hosts: how each is started, where its hook goes, and how it spells a tool call.
// Each runs with its own prompts and sandbox off, so that only the hook can stop a tool.

import { fileURLToPath } from "node:url";
import { anthropic, google, openai } from "./model.js";

const installed = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const key = "made-up-key";

// `start` returns a command line, its variables and the files that it needs.
// `install` has a function for each way of installing, from the printed settings to the files that hold them.
// `managed` is the way that docs/hosts.md gives.

export const claude = {
  agent: "claude-code",
  format: anthropic,
  start: ({ url, mcpServers, project, trusted, mode = "bypassPermissions" }) => ({
    command: [
      installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`),
      ...["--print", "Go.", "--permission-mode", mode, "--allowedTools", "Grep", "Glob"],
    ],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: key,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
      CLAUDE_CODE_ENABLE_TODO_TOOLS: "1",
      ENABLE_TOOL_SEARCH: "false",
      IS_SANDBOX: "1", // In its namespace the host is root, who may not otherwise skip the prompts.
    },
    files: { "~/.claude.json": { mcpServers, projects: { [project]: { hasTrustDialogAccepted: trusted } } } },
  }),
  install: {
    user: (settings) => ({ "~/.claude/settings.json": settings }),
    managed: (settings) => ({
      "/etc/claude-code/managed-settings.d/writ.json": { allowManagedHooksOnly: true, ...settings },
    }),
  },
  shell: (command) => ({ name: "Bash", input: { command } }),
  read: (path) => ({ name: "Read", input: { file_path: path } }),
  write: (path) => ({ name: "Write", input: { file_path: path, content: "x\n" } }),
  edit: (path, from, to) => ({ name: "Edit", input: { file_path: path, old_string: from, new_string: to } }),
  mcp: (server, tool, input) => ({ name: `mcp__${server}__${tool}`.replace(/[^\w-]/g, "_"), input }),
};

export const codex = {
  agent: "codex",
  format: openai,
  start: ({ url, mcpServers, project, trusted, reviewed }) => ({
    command: [
      ...[process.execPath, installed("@openai/codex/bin/codex.js"), "exec", "Go."],
      ...["--skip-git-repo-check", "--sandbox", "danger-full-access"],
      ...(reviewed ? ["--dangerously-bypass-hook-trust"] : []),
    ],
    env: { MOCK_KEY: key },
    files: {
      "~/.codex/config.toml": `
        model = "gpt-5.5"
        model_provider = "mock"
        approval_policy = "never"
        check_for_update_on_startup = false
        web_search = "disabled"
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        tools.update_plan.enabled = true
        features = { apps = false, plugins = false }
        model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY" }
        projects."${project}".trust_level = "${trusted ? "trusted" : "untrusted"}"
        ${Object.entries(mcpServers).map(codexServer).join("\n")}
      `,
    },
  }),
  install: {
    user: (settings) => ({ "~/.codex/hooks.json": settings }),
    managed: (settings) => ({
      "/etc/codex/hooks.json": settings,
      "/etc/codex/requirements.toml": "allow_managed_hooks_only = true\n[features]\nhooks = true\n",
    }),
  },
  shell: (cmd, more) => ({ name: "exec_command", input: { cmd, ...more } }),
  read: (path) => codex.shell(`cat < ${path}`),
  write: (path) => ({ name: "apply_patch", input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n` }),
  edit: (path, from, to) => ({
    name: "apply_patch",
    input: `*** Begin Patch\n*** Update File: ${path}\n@@\n-${from}\n+${to}\n*** End Patch\n`,
  }),
  mcp: (server, tool, input) => ({
    namespace: `mcp__${server.replace(/\W/g, "_")}`,
    name: tool.replace(/\W/g, "_"),
    input,
  }),
};

const codexServer = ([name, { command, args }]) =>
  `mcp_servers."${name}" = { command = "${command}", args = ${JSON.stringify(args)}, required = true }`;

const geminiCommand = [process.execPath, installed("@google/gemini-cli/bundle/gemini.js"), "--model", "gemini-2.5-pro"];
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const inTerminal = (words) => ["script", "--quiet", "--command", words.map(quote).join(" "), "/dev/null"];

export const gemini = {
  agent: "gemini",
  format: google,
  start: ({ url, mcpServers, project, trusted }) => ({
    // In an untrusted folder it starts only in a terminal, and refuses --yolo.
    command: trusted
      ? [...geminiCommand, "--prompt", "Go.", "--yolo"]
      : inTerminal([...geminiCommand, "--prompt-interactive", "Go."]),
    terminal: !trusted,
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key, GEMINI_CLI_NO_RELAUNCH: "true" },
    files: {
      "~/.gemini/trustedFolders.json": { [project]: trusted ? "TRUST_FOLDER" : "DO_NOT_TRUST" },
      "~/.gemini/settings.json": {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
        tools: { useRipgrep: false },
        mcpServers,
      },
    },
  }),
  install: {
    user: (settings) => ({ "~/.gemini/settings.json": settings }),
    system: (settings) => ({ "/etc/gemini-cli/settings.json": settings }),
    extension: (settings) => ({
      "~/.gemini/extensions/writ/gemini-extension.json": { name: "writ", version: "1.0.0" },
      "~/.gemini/extensions/writ/hooks/hooks.json": settings,
    }),
    managed: (settings) => ({ ...gemini.install.system(settings), ...gemini.install.extension(settings) }),
  },
  shell: (command, more) => ({ name: "run_shell_command", input: { command, ...more } }),
  read: (path) => ({ name: "read_file", input: { file_path: path } }),
  write: (path) => ({ name: "write_file", input: { file_path: path, content: "x\n" } }),
  edit: (path, from, to) => ({
    name: "replace",
    input: { file_path: path, instruction: "Mend it.", old_string: from, new_string: to },
  }),
  mcp: (server, tool, input) => ({ name: `mcp_${server}_${tool}`, input }),
};

export const hosts = [claude, codex, gemini];
