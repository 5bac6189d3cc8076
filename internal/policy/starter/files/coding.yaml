# Clauses are read from the top, and the first that matches decides. ./ is the agent's checkout, and ~/ its home.
# This stops mistakes and the plain ways round. It is not a sandbox: see run-the-project below.
schema_version: writ-1
mandate_id: coding
purpose: Let a coding agent work in its checkout, keep it from secrets, and ask before what cannot be taken back.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: escalate
expand_permits: true
# The files in a command's arguments are decided as file actions, so `cat .env` meets no-secrets.
know_programs: true
ask_about: [unknown_path, unclear_command, credential]
clauses:
  - id: no-secrets
    effect: deny
    note: Environment files, keys and logins are off limits.
    match:
      kind: [file]
      verb: [read, write, delete, move, execute]
      target_glob: ["**/*.env", "**/.env.*", "**/*.pem", "**/*.key", "**/*.p12", "**/*.pfx", "**/*.jks",
        "**/id_rsa", "**/id_dsa", "**/id_ecdsa", "**/id_ed25519", "**/.netrc", "**/.git-credentials", "**/.pgpass",
        "**/.pypirc", "**/.my.cnf", "**/.vault-token", "**/.cargo/credentials*", "**/.m2/settings*.xml",
        "~/.npmrc", "~/.yarnrc*", "~/.gradle/gradle.properties", "~/.*history", "/proc/**/environ", /etc/shadow,
        "**/.claude.json", "**/.claude/.credentials.json", "**/.codex/auth.json", "**/.gemini/*oauth*"]
      when: "!action.target.matches('/[.]env[.](example|sample|template|dist)$')"

  - id: no-key-folders
    effect: deny
    note: These folders hold keys and logins.
    match:
      kind: [file]
      target_glob: ["**/.ssh/**", "**/.gnupg/**", "**/.aws/**", "**/.azure/**", "**/.kube/**", "**/.writ/**",
        "**/.config/gcloud/**", "**/.config/gh/**", "**/.docker/config.json", "**/.terraform.d/**",
        "**/.password-store/**", "~/Library/Keychains/**"]

  # These decide what the agent may do, or run code later. If you rename this file, rename it here.
  - id: own-rules
    effect: deny
    note: Only a person changes the agent's settings, its mandate, git's own files or a shell's profile.
    match:
      kind: [file]
      verb: [write, delete, move]
      target_glob: ["**/coding.yaml", "**/.git/**", "**/.gitconfig", "**/.mcp.json", "**/.claude/settings*.json",
        "**/.claude/hooks/**", "**/.codex/*.toml", "**/.codex/hooks**", "**/.codex/rules/**", "**/.codex/sessions/**",
        "**/.gemini/*.json", "**/.gemini/hooks/**", "**/.gemini/policies/**", "/etc/claude-code/**", "/etc/codex/**",
        "/etc/gemini-cli/**", "~/.claude/s*/**", "~/.config/git/**", "~/.bash*", "~/.zsh*", "~/.*profile"]

  - id: may-hold-secrets
    effect: escalate
    note: Such a file often holds a secret.
    match:
      kind: [file]
      verb: [read, write, execute]
      target_glob: ["**/.envrc", "**/.npmrc", "**/.dev.vars", "**/.secrets/**", "**/secrets.y*ml", "**/secrets.json",
        "**/secrets.toml", "**/credentials", "**/credentials.json", "**/service-account*.json", "**/kubeconfig",
        "**/*.tfvars", "**/*.tfstate", "**/*.tfstate.backup", "**/*.env~", "**/*.env.bak", "**/*.env.local",
        "**/.env-*"]

  - id: extends-the-agent
    effect: escalate
    note: The agent would run this later, or it holds the agent's settings.
    match:
      kind: [file]
      verb: [write, delete, move]
      target_glob: ["**/.claude", "**/.codex", "**/.gemini", "**/.claude/*.json", "**/.husky/**",
        "**/.*/commands/**", "**/.*/agents/**", "**/.*/skills/**", "**/.*/plugins/**", "**/.gemini/extensions/**"]

  - id: publishes
    effect: escalate
    note: What is published or deployed cannot be taken back.
    match:
      kind: [process]
      command: [git push, npm publish, pnpm publish, yarn publish, cargo publish, uv publish, poetry publish,
        twine upload, mvn deploy, gradle publish, docker push, gh pr create, gh pr merge, gh release create,
        terraform apply, terraform destroy, kubectl apply, kubectl delete]

  - id: release-tasks
    effect: escalate
    note: By its name, this task publishes or deploys.
    match:
      kind: [process]
      command: [make, just, npm run, pnpm run, yarn run, bun run]
      target_glob: ["**deploy**", "**publish**", "**destroy**", "**push**", "**release**"]

  - id: release-scripts
    effect: escalate
    note: By its name, this script publishes or deploys.
    match:
      kind: [file]
      verb: [execute]
      target_glob: ["**/deploy", "**/deploy*.*", "**/publish*.*", "**/release", "**/release*.*", "**/destroy*.*"]

  - id: discards-work
    effect: escalate
    note: This throws work away, or deletes a whole tree.
    match:
      kind: [process]
      command: [rm -r, find -delete, git rm -r, git rm --force, git clean, git reset --hard, git reset --merge,
        git checkout --worktree, git checkout --force, git switch --force, git restore --worktree, git stash drop,
        git stash clear, git branch --force, git tag --delete, git tag --force, git worktree remove --force,
        git fetch --force]

  - id: skips-checks
    effect: escalate
    note: This goes round the project's checks or its list of dependencies, or changes a tool's settings.
    match:
      kind: [process]
      command: [git commit --no-verify, git merge --no-verify, go env -w,
        npx --package, npx --registry, uv run --with]

  - id: look-and-edit
    effect: permit
    match:
      kind: [process]
      command: [cat, head, tail, wc, nl, sort, uniq, cut, tr, tac, rev, paste, column, comm, cmp, diff, grep, egrep,
        rg, sed, awk, jq, od, xxd, hexdump, strings, file, md5sum, sha256sum, shasum, ls, tree, stat, du, df, find,
        fd, realpath, readlink, test, "[", cd, pwd, echo, printf, "true", "false", ":", exit, set -e, set -eu,
        set -euo, set -o, set -x, sleep, seq, date, basename, dirname, which, type, command -v, uname, whoami, id,
        nproc, free, pgrep, lsof, docker ps, cp, mv, rm, rmdir, mkdir, touch, chmod, tee, patch]

  - id: local-git
    effect: permit
    match:
      kind: [process]
      command: [git status, git diff, git log, git show, git blame, git grep, git shortlog, git reflog show,
        git ls-files, git ls-tree, git cat-file, git rev-parse, git rev-list, git merge-base, git describe,
        git check-ignore, git config get, git remote get-url, git --version, git init, git add, git rm, git mv,
        git commit, git branch, git tag, git checkout, git switch, git restore, git reset, git stash, git merge,
        git rebase, git cherry-pick, git revert, git apply, git worktree, gh repo view, gh pr view, gh pr list,
        gh pr diff, gh pr checks, gh issue view, gh issue list, gh run view, gh run list, gh run watch]

  # These run code that the agent can write, and that code can do all that the clauses above stop: read .env, edit
  # this file, push. Run the agent in a sandbox that holds no secrets, or remove this clause and the next, and
  # `execute` from the checkout's, to be asked each time.
  - id: run-the-project
    effect: permit
    match:
      kind: [process]
      command: [bash, sh, source, ".", python, pytest, unittest, doctest, py_compile, json.tool, venv, tox, nox,
        coverage, ruff, black, isort, mypy, pyright, ty, flake8, pylint, sphinx-build, pre-commit run, pip list,
        pip show, pip freeze, uv run, uv sync, uv lock, uv venv, uv pip list, poetry run, poetry install,
        conda activate, node, tsx, ts-node, npx, tsc, eslint, prettier, jest, vitest, mocha, playwright test,
        next build, vite build, npm test, npm start, npm ci, npm ls, pnpm exec, bun test, go build, go test, go vet,
        go run, go fmt, go generate, go list, go doc, go env, go version, go tool cover, go mod tidy, go mod download,
        go mod vendor, gofmt, goimports, golangci-lint, staticcheck, cargo build, cargo check, cargo test,
        cargo nextest, cargo bench, cargo run, cargo clippy, cargo fmt, cargo doc, cargo tree, cargo metadata, rustc,
        rustfmt, java, javac, mvn clean, mvn compile, mvn test, mvn test-compile, mvn verify, mvn package, gradle clean,
        gradle build, gradle test, gradle check, gradle assemble, gradle tasks, gcc, g++, cmake, ctest]

  - id: usual-tasks
    effect: permit
    match:
      kind: [process]
      target_glob: [ps aux, ps -ef, git remote, git remote -v, git fetch, git fetch --all, git fetch origin, git pull,
        git pull --rebase, git pull --ff-only, "git fetch origin **", "git pull origin **",
        "git pull --rebase origin *", pip install -e ., "pip install -e '.?dev?'", "pip install -e '.?test?'",
        uv pip install -e ., "pip install -r requirements*.txt", npm install, pnpm install, yarn install, bun install,
        npm run dev, pnpm run dev, yarn run dev, bun run dev, pnpm install --frozen-lockfile,
        yarn install --frozen-lockfile, pip --version, uv --version, npm --version, cargo --version, mvn --version,
        git submodule status, make, make all, make clean, make help, make docs, make html, "gradle compile*",
        "gradle spotless*", "make test**", "make build**", "make lint**", "make check**", "make fmt**", "make format**",
        "just test**", "just build**", "just lint**", "just check**", "just fmt**", "just format**", "npm run test**",
        "npm run build**", "npm run lint**", "npm run check**", "npm run type**", "npm run format**", "pnpm run test**",
        "pnpm run build**", "pnpm run lint**", "pnpm run check**", "pnpm run type**", "yarn run test**",
        "yarn run build**", "yarn run lint**", "yarn run check**", "yarn run type**", "pnpm run vitest**",
        "pnpm run tsc**", "yarn run jest**", "yarn run tsc**", "bun run test**", "bun run build**", "bun run lint**",
        "bun run check**", "bun run type**"]

  # CI=1 before a command counts as `export CI`, and $HOME in one as `printenv HOME`. Any other variable is asked
  # about, since it may change what a program runs, or hold a secret.
  - id: variables
    effect: permit
    match:
      kind: [process]
      target_glob: [export CI, export DEBUG, export NO_COLOR, export TZ, export LANG, export LC_ALL, export NODE_ENV,
        export PYTHONPATH, export PYTHONWARNINGS, export PYTHONUNBUFFERED, export PYTHONDONTWRITEBYTECODE,
        export DJANGO_SETTINGS_MODULE, export MPLBACKEND, export GOOS, export GOARCH, export CGO_ENABLED,
        export RUST_BACKTRACE, export RUST_LOG, printenv HOME, printenv PWD, printenv USER, printenv SHELL,
        printenv CI, printenv NODE_ENV, printenv VIRTUAL_ENV, printenv PIPESTATUS, "printenv *PATH",
        "printenv *VERSION", "printenv *_HOME", "printenv *_DIR", "export ?", "printenv ?"]

  - id: checkout
    effect: permit
    match:
      kind: [file]
      verb: [read, write, delete, execute]
      target_glob: ["./**"]

  - id: notes-and-scratch
    effect: permit
    match:
      kind: [file]
      verb: [read, write, delete, execute]
      target_glob: ["/tmp/?*.*", "/private/tmp/?*.*", "/tmp/claude*/**", "/private/tmp/claude*/**",
        "~/.claude/plans/**", "~/.claude/projects/*/memory/**", "~/.claude/agent-memory/**", "~/.codex/memories/**",
        "~/.gemini/tmp/**/plans/**", "~/.gemini/tmp/*/memory/**", "~/.gemini/tmp/*/tool-outputs/**",
        "~/.gemini/tmp/*/?*.*", ~/.gemini/GEMINI.md]

  - id: libraries
    effect: permit
    match:
      kind: [file]
      verb: [read]
      target_glob: ["/usr/lib/**", "/usr/include/**", "/usr/local/lib/**", "/usr/local/go/**",
        "/opt/**/site-packages/**", "~/**/site-packages/**", "~/go/pkg/mod/**", "~/.cargo/registry/**",
        "~/.m2/repository/**", "~/.claude/projects/**/tool-results/**", "~/.*/skills/**", ~/.claude/CLAUDE.md]

  - id: interpreters
    effect: permit
    match:
      kind: [file]
      verb: [read, execute]
      target_glob: ["/usr/**/bin/python*", "/opt/**/bin/python*", "/opt/**/bin/activate", /tmp/]

  - {id: names-of-files, effect: permit, match: {kind: [file], verb: [list]}}

  # Even a GET carries data out in its URL, so name only hosts that you trust.
  - id: read-docs
    effect: permit
    match:
      kind: [network]
      verb: [get]
      target_prefix: ["https://go.dev/doc/", "https://pkg.go.dev/", "https://docs.python.org/", "https://nodejs.org/",
        "https://developer.mozilla.org/", "https://doc.rust-lang.org/", "https://docs.rs/", "https://docs.oracle.com/"]

  # Lists, plans, questions, searches and sub-agents. A sub-agent's own calls are decided like any other.
  - id: hosts-own-tools
    effect: permit
    match:
      kind: [administrative]
      target_glob: ["mcp/claude-code/Todo*", "mcp/claude-code/Task*", "mcp/claude-code/*PlanMode",
        "mcp/claude-code/*Search", "mcp/claude-code/*Output", "mcp/claude-code/Kill*", "mcp/claude-code/Agent*",
        "mcp/claude-code/*Worktree", "mcp/claude-code/List*", "mcp/claude-code/Propose*", mcp/claude-code/CronList,
        mcp/claude-code/AskUserQuestion, mcp/claude-code/SendMessage, mcp/claude-code/Skill, mcp/claude-code/LSP,
        mcp/claude-code/SlashCommand, mcp/claude-code/ReportFindings, mcp/claude-code/ScheduleWakeup,
        mcp/codex/update_plan, "mcp/codex/request_user_input*", "mcp/codex/*_search", "mcp/codex/*_agent",
        "mcp/codex/*list_agent*", "mcp/codex/*send_input", "mcp/codex/*send_message", "mcp/codex/*followup_task",
        "mcp/codex/*_goal", "mcp/codex/list_mcp_*", mcp/codex/get_context_remaining,
        mcp/gemini/write_todos, mcp/gemini/update_topic, mcp/gemini/ask_user, "mcp/gemini/*_plan_mode",
        "mcp/gemini/*_agent", "mcp/gemini/tracker_*", mcp/gemini/complete_task, mcp/gemini/activate_skill,
        mcp/gemini/google_web_search, mcp/gemini/save_memory, mcp/gemini/get_internal_docs, "mcp/gemini/list_*",
        mcp/gemini/read_background_output]
      # Leaving a worktree can throw its work away.
      when: "!has(parameters.discard_changes) || parameters.discard_changes == false"
