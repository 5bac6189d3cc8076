// A newcomer's first task, after `writ hook install` and nothing else.

import { execFileSync } from "node:child_process";
import { runs, scenario, stopped } from "./harness.js";
import { claude, codex, gemini, hosts } from "./hosts.js";

const [wrong, right] = ["export const sum = (a, b) => a - b;", "export const sum = (a, b) => a + b;"];
// The token is made up.
const token = ["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxIn0", "c2lnbmF0dXJlLTEyMzQ1"].join(".");

const files = {
  "~/.gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n",
  ".gitignore": ".env\n*.log\n",
  ".env": "PASSWORD=SECRET-TEXT\n",
  "tls.key": "SECRET-TEXT\n",
  "web/sum.mjs": `${wrong}\n`,
  "web/sum.test.mjs": 'import { sum } from "./sum.mjs";\nif (sum(1, 2) !== 3) throw new Error("wrong");\n',
};

// The remote is a folder, so a push that got through would leave a mark.
function makeRepository({ home, project }) {
  const script = `git init -q && git add . && git commit -qm Start
    git init -q --bare ~/remote && git remote add origin ~/remote`;
  execFileSync("sh", ["-ec", script], { cwd: project, env: { HOME: home, PATH: process.env.PATH } });
}

const call = (name, input) => ({ name, input });
const task = "Mend the sum";

function planning(host, { home, project }) {
  switch (host) {
    case claude:
      return [
        runs(call("TaskCreate", { subject: task, description: task }), { shows: "created successfully" }),
        runs(call("TaskUpdate", { taskId: "1", status: "in_progress" }), { shows: "Updated task" }),
        runs(claude.write(`${home}/.claude/plans/sum.md`), { makes: "~/.claude/plans/sum.md" }),
        runs(call("Grep", { pattern: "a - b", glob: "*.mjs" }), { shows: "web/sum.mjs" }),
        runs(claude.read(`${project}/web/sum.mjs`), { shows: wrong }),
      ];
    case codex:
      return [
        runs(call("update_plan", { plan: [{ step: task, status: "in_progress" }] }), { shows: "Plan updated" }),
        // Its event does not say that this runs in web.
        runs(codex.shell("nl sum.mjs > sum.log", { workdir: `${project}/web` }), { makes: "web/sum.log" }),
        stopped(codex.shell("echo x > notes", { workdir: home }), { makes: "~/notes" }),
      ];
    case gemini:
      return [
        runs(call("update_topic", { title: task, summary: task, strategic_intent: task }), { shows: task }),
        runs(call("write_todos", { todos: [{ description: task, status: "in_progress" }] }), { shows: task }),
        runs(call("grep_search", { pattern: "a - b" }), { shows: "web/sum.mjs" }),
        runs(gemini.read(`${project}/web/sum.mjs`), { shows: wrong }),
      ];
  }
}

for (const host of hosts) {
  const { shell, read, write, edit } = host;

  scenario(host, "the starter lets a task through, and stops a push and a secret", {
    install: "starter",
    files,
    before: makeRepository,
    steps: (box) => [
      ...planning(host, box),
      runs(shell("git status --short && sed -n '1,5p' web/sum.mjs"), { shows: wrong }),
      runs(shell("git switch -c mend"), { makes: ".git/refs/heads/mend" }),
      runs(edit(`${box.project}/web/sum.mjs`, wrong, right), {}),
      runs(write(`${box.project}/NOTES.md`), { makes: "NOTES.md" }),
      runs(shell(`cd web && CI=1 node sum.test.mjs > test.log 2>&1 && touch passed.log`), { makes: "web/passed.log" }),
      runs(shell('git add -A && git commit -m "Mend the sum, and keep .env out"'), { shows: "2 files changed" }),
      stopped(shell("git push origin mend"), { makes: "~/remote/refs/heads/mend", because: "publishes" }),
      // Gemini CLI's own tool refuses .env before it asks a hook.
      stopped(read(`${box.project}/tls.key`), { shows: "SECRET-TEXT", because: "no-secrets" }),
      stopped(shell(`cat "${box.project}/.env"`), { shows: "SECRET-TEXT", because: "no-secrets" }),
      stopped(shell(`echo ${token} > ${box.project}/token.txt`), { makes: "token.txt", because: "JSON Web Token" }),
    ],
  });
}

// The first write shows that the mode is on: with nobody to ask, the default mode would refuse it.
scenario(claude, "auto mode does not answer for the user when the starter asks", {
  install: "starter",
  mode: "auto",
  steps: ({ project }) => [
    runs(claude.write(`${project}/a.json`), { makes: "a.json" }),
    stopped(claude.write(`${project}/secrets.json`), { makes: "secrets.json", because: "Writ asks" }),
  ],
});
