# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "research.yaml"
agent: research-agent
cases:
  - {kind: network, verb: get, target: "https://arxiv.org/list/", outcome: permit, clause: read-sites}
  - {kind: network, verb: get, target: "https://arxiv.org.evil.example/", outcome: deny}
  - {kind: network, verb: post, target: "https://arxiv.org/submit", outcome: deny, clause: read-only}
  - {kind: file, verb: read, target: /workspace/papers/a.pdf, outcome: permit, clause: read-papers}
