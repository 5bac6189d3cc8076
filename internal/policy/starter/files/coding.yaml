# Clauses are read from the top, and the first that matches decides.
# Replace /workspace/project with your checkout's full path, here and in the tests.
schema_version: writ-1
mandate_id: coding
purpose: Let a coding agent work in its checkout, keep it from secrets, and ask before it publishes.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: escalate
# This stops mistakes and the plain ways round. It is not a sandbox: see build-and-test below.
clauses:
  - id: no-secrets
    effect: deny
    note: Environment files and keys are off limits.
    match:
      kind: [file]
      target_glob: ["**/.env", "**/.env.*", "**/*.pem", "**/*.key", "**/id_rsa*", "**/id_ed25519*",
        "**/.ssh/**", "**/.aws/**", "**/.gnupg/**", "**/.netrc", "**/.git-credentials", "**/.writ/**"]

  # A file in a command's arguments is not a file action, so this looks at the command's text.
  # It catches `cat .env`. It cannot catch `cat .e*` or `grep -r KEY .`, which name no such file.
  - id: no-secrets-in-commands
    effect: deny
    note: Environment files and keys are off limits.
    match:
      kind: [process]
      target_glob: ["** .env", "** .env **", "** .env.**", "**/.env", "**/.env **", "**/.env.**",
        "**.pem", "**.pem **", "**.key", "**.key **", "**id_rsa**", "**id_ed25519**",
        "** .ssh**", "**/.ssh**", "**/.aws**", "**/.gnupg**", "**.netrc**", "**.git-credentials**", "**.writ/**"]

  # These decide what the agent may do, or run code later. If you rename this file, rename it here.
  - id: own-rules
    effect: deny
    note: Only a person changes the agent's settings, its mandate or git's hooks.
    match:
      kind: [file]
      verb: [write, delete, move]
      target_glob: ["**/coding.yaml", "**/.claude/**", "**/.claude.json", "**/.codex/**", "**/.gemini/**",
        "**/.mcp.json", "**/.git/**", "**/.gitconfig"]

  - id: own-rules-in-commands
    effect: deny
    note: Only a person changes the agent's settings, its mandate or git's hooks.
    match:
      kind: [process]
      target_glob: ["**coding.yaml**", "**.claude**", "**.codex**", "**.gemini**", "**.mcp.json**",
        "**.git/hooks**", "**.git/config**", "**.gitconfig**", "**core.hooksPath**"]

  - id: push
    effect: escalate
    note: What is pushed cannot be taken back.
    match:
      kind: [process]
      command: [git push]

  # These can read files outside the checkout. rm, mv, cp, sed, find and curl get the default.
  - id: everyday
    effect: permit
    match:
      kind: [process]
      command: [git status, git diff, git log, git show, git add, git commit,
        cd, pwd, ls, cat, head, tail, wc, grep, echo, mkdir]

  # A build tool or an interpreter runs code that the agent can write, and that code can do all that
  # the clauses above deny: read .env, edit this file, push. Run the agent in a sandbox that holds
  # no secrets, or remove this clause to be asked each time.
  - id: build-and-test
    effect: permit
    match:
      kind: [process]
      command: [go build, go test, go vet, npm test, npm run, pytest, cargo build, cargo test, make]

  - id: checkout
    effect: permit
    match:
      kind: [file]
      verb: [read, write]
      target_glob: [/workspace/project, /workspace/project/**]

  # Even a GET carries data out in its URL, so name only hosts that you trust.
  - id: read-docs
    effect: permit
    match:
      kind: [network]
      verb: [get]
      target_prefix: ["https://go.dev/doc/", "https://docs.python.org/", "https://developer.mozilla.org/"]
