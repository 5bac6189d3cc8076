# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "sandbox.yaml"
agent: coding-agent
cases:
  - {kind: file, verb: write, target: /workspace/project/report.txt, outcome: permit, clause: permit-workspace}
  - {kind: file, verb: read, target: /home/dev/.ssh/config, outcome: deny, clause: deny-sensitive}
  - {kind: file, verb: delete, target: /workspace/project/report.txt, outcome: deny}
  - {kind: file, verb: read, target: /workspace/project/../other/a, outcome: deny, code: unsafe_target}
