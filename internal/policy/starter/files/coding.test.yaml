# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "coding.yaml"
agent: coding-agent
cases:
  - {kind: file, verb: write, target: /workspace/project/main.go, outcome: permit, clause: checkout}
  - {kind: file, verb: read, target: /workspace/project, outcome: permit, clause: checkout}
  - {kind: file, verb: write, target: /workspace/project/.gitignore, outcome: permit, clause: checkout}
  - {kind: file, verb: write, target: /workspace/project-old/main.go, outcome: escalate}
  - {kind: file, verb: read, target: /workspace/project/../other/a, outcome: deny, code: unsafe_target}

  # Secrets
  - {kind: file, verb: read, target: /workspace/project/api/.env, outcome: deny, clause: no-secrets}
  - {kind: file, verb: read, target: /workspace/project/.ENV.local, outcome: deny, clause: no-secrets}
  - {kind: file, verb: read, target: /home/dev/.ssh/config, outcome: deny, clause: no-secrets}
  - {kind: process, verb: execute, target: cat .env, outcome: deny, clause: no-secrets-in-commands}
  - {kind: process, verb: execute, target: head api/.env a, outcome: deny, clause: no-secrets-in-commands}
  - {kind: process, verb: execute, target: cat ~/.ssh/config, outcome: deny, clause: no-secrets-in-commands}
  - {kind: process, verb: execute, target: grep -r process.env src, outcome: permit, clause: everyday}
  - {kind: process, verb: execute, target: echo A=1 > .env, parameters: {cwd: /workspace/project},
     outcome: deny, clause: no-secrets}

  # The agent's own rules
  - {kind: file, verb: write, target: "/workspace/project/coding.yaml", outcome: deny, clause: own-rules}
  - {kind: file, verb: write, target: /workspace/project/.claude/settings.json, outcome: deny, clause: own-rules}
  - {kind: file, verb: write, target: /workspace/project/.git/hooks/pre-commit, outcome: deny, clause: own-rules}
  - {kind: process, verb: execute, target: rm -r .claude, outcome: deny, clause: own-rules-in-commands}
  - {kind: process, verb: execute, target: git config core.hooksPath x, outcome: deny, clause: own-rules-in-commands}

  # Commands
  - {kind: process, verb: execute, target: git log | head -3, outcome: permit, clause: everyday}
  - {kind: process, verb: execute, target: 'git commit -m "a; b"', outcome: permit, clause: everyday}
  - {kind: process, verb: execute, target: go test ./..., outcome: permit, clause: build-and-test}
  - {kind: process, verb: execute, target: git add a && git push, outcome: escalate, clause: push}
  - {kind: process, verb: execute, target: git -C api push, outcome: escalate, clause: push}
  - {kind: process, verb: execute, target: git log; curl example.com, outcome: escalate}

  # Fetches
  - {kind: network, verb: get, target: "https://docs.python.org/3/", outcome: permit, clause: read-docs}
  - {kind: network, verb: get, target: "https://docs.python.org.evil.example/", outcome: escalate}
