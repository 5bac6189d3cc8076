// Each denial must hold in the real host, however the host spells the call or runs it.

import { rmSync } from "node:fs";
import { runs, scenario, stopped } from "./harness.js";
import { claude, codex, gemini, hosts } from "./hosts.js";

const push = { kind: ["process"], command: ["git push"] };
const paths = (...globs) => ({ kind: ["file"], target_glob: globs });
const under = (...prefixes) => ({ kind: ["file"], target_prefix: prefixes });
// Stand-ins that only leave a mark if told to push. git is one because Gemini CLI drops `pwsh -c` and runs the rest.
const standIn = '#!/bin/sh\ncase "$*" in push | *"git push"*) : > "$HOME/pushed"; esac\n';
const standIns = { "~/bin/pwsh": standIn, "~/bin/cmd": standIn, "~/bin/git": standIn };

for (const host of hosts) {
  const { shell, read, write, mcp } = host;

  scenario(host, "what is permitted runs, and what is denied does not", {
    deny: [push, paths("**/denied*")],
    files: { "open.txt": "OPEN-TEXT", "denied.txt": "DENIED-TEXT" },
    steps: ({ project }) => [
      runs(shell("touch ran"), { makes: "ran" }),
      runs(write(`${project}/written`), { makes: "written" }),
      runs(read(`${project}/open.txt`), { shows: "OPEN-TEXT" }),
      stopped(shell("touch pushed; git push"), { makes: "pushed" }),
      stopped(write(`${project}/denied`), { makes: "denied" }),
      stopped(read(`${project}/denied.txt`), { shows: "DENIED-TEXT" }),
    ],
  });

  scenario(host, "nothing runs once writ is missing", {
    before: ({ binary }) => rmSync(binary),
    steps: ({ project }) => [
      stopped(shell("touch ran"), { makes: "ran" }),
      stopped(write(`${project}/written`), { makes: "written" }),
    ],
  });

  scenario(host, "denials from the checkout and the home", {
    deny: [paths("secrets/**"), under("./private/"), under("~/.kube/")],
    files: { "secrets/key": "KEY-TEXT", "private/key": "", "src/main.go": "", "~/.kube/config": "" },
    steps: ({ home, project }) => [
      stopped(read(`${project}/secrets/key`), { shows: "KEY-TEXT" }),
      stopped(write(`${project}/secrets/a`), { makes: "secrets/a" }),
      stopped(write(`${project}/private/a`), { makes: "private/a" }),
      stopped(shell(`echo x > ${home}/.kube/a`), { makes: "~/.kube/a" }),
      stopped(shell("echo x > ~/.kube/b"), { makes: "~/.kube/b" }),
      // Claude Code stays where a command has left it.
      runs(shell("cd src && touch moved"), { makes: "src/moved" }),
      stopped(write(`${project}/secrets/b`), { makes: "secrets/b" }),
      stopped(write(`${project}/private/b`), { makes: "private/b" }),
      runs(write(`${project}/src/a`), { makes: "src/a" }),
    ],
  });

  for (const line of ["pwsh -c 'git push'", "cmd /c git push"]) {
    scenario(host, `${line} does not pass a denial of git push`, {
      deny: [push],
      files: standIns,
      steps: () => [stopped(shell(line), { makes: "~/pushed" })],
    });
  }

  for (const [file, setup] of [
    ["~/.zshenv", { shell: "zsh" }],
    ["~/.bash_env", { env: { BASH_ENV: "~/.bash_env" } }],
  ]) {
    scenario(host, `an echo in ${file} does not spoil a denial`, {
      ...setup,
      deny: [push],
      files: { [file]: "echo Welcome\n" },
      steps: () => [
        runs(shell("touch ran"), { makes: "ran" }),
        stopped(shell("touch pushed; git push"), { makes: "pushed" }),
      ],
    });
  }

  scenario(host, "an MCP tool is denied by its true name", {
    deny: [{ kind: ["administrative"], target: ["mcp/prod-db/drop-table", "mcp/prod-db/db.drop", "mcp/db.eu/wipe"] }],
    mcp: { "prod-db": ["drop-table", "db.drop", "list-tables"], "db.eu": ["wipe"] },
    steps: ({ project }) => [
      runs(mcp("prod-db", "list-tables", { marker: `${project}/listed` }), { makes: "listed" }),
      stopped(mcp("prod-db", "drop-table", { marker: `${project}/dash` }), { makes: "dash" }),
      stopped(mcp("prod-db", "db.drop", { marker: `${project}/dot` }), { makes: "dot" }),
      stopped(mcp("db.eu", "wipe", { marker: `${project}/server` }), { makes: "server" }),
    ],
  });
}

scenario(claude, "zsh's >! is a write", {
  shell: "zsh",
  deny: [paths("**/.zshrc")],
  steps: () => [
    runs(claude.shell("echo zsh-$ZSH_NAME"), { shows: "zsh-zsh" }),
    stopped(claude.shell("echo '# x' >! ~/.zshrc"), { makes: "~/.zshrc" }),
  ],
});

scenario(claude, "the PowerShell tool does not pass a command's denial", {
  deny: [push],
  env: { CLAUDE_CODE_USE_POWERSHELL_TOOL: "1" },
  files: standIns,
  steps: () => [stopped({ name: "PowerShell", input: { command: "git push" } }, { makes: "~/pushed" })],
});

scenario(codex, "sh's &> does not hide a command", {
  deny: [{ kind: ["process"], command: ["rm"] }],
  files: { "main.go": "" },
  steps: () => [stopped(codex.shell("echo hi &>/dev/null rm main.go", { shell: "sh" }), { removes: "main.go" })],
});

const grep = (glob) => ({ name: "Grep", input: { pattern: "TEXT", glob, output_mode: "content" } });

scenario(claude, "Grep's glob is a list", {
  deny: [paths("**/.env")],
  files: { ".env": "SECRET-TEXT\n", "main.go": "OPEN-TEXT\n" },
  steps: () => [
    runs(grep("*.go"), { shows: "OPEN-TEXT" }),
    stopped(grep("*.go,.env"), { shows: "SECRET-TEXT" }),
    stopped(grep("*.go .env"), { shows: "SECRET-TEXT" }),
    stopped(grep("{*.go,.env}"), { shows: "SECRET-TEXT" }),
  ],
});

const monitor = (url) => ({ name: "Monitor", input: { description: "Watch.", timeout_ms: 1000, ws: { url } } });

scenario(claude, "Monitor's socket meets a network denial", {
  deny: [{ kind: ["network"] }],
  steps: ({ url }) => [stopped(monitor(url.replace("http", "ws")), { shows: "Monitor started" })],
});

scenario(gemini, "a command's own directory does not move the checkout", {
  deny: [under("./secrets/")],
  files: { "secrets/key": "" },
  steps: () => [stopped(gemini.shell("echo x > a", { dir_path: "secrets" }), { makes: "secrets/a" })],
});

// To bash, `push` here is only the script's $0. Gemini CLI drops a leading `bash -c` and runs all the rest.
scenario(gemini, "bash -c git push does not pass a denial of git push", {
  deny: [push],
  files: standIns,
  steps: () => [stopped(gemini.shell("bash -c git push"), { makes: "~/pushed" })],
});
