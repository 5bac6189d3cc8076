# Clauses are read from the top, and the first that matches decides.
schema_version: 0.2-draft
mandate_id: research
purpose: Let an agent read chosen sites and papers, and change nothing.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
clauses:
  # The default would deny these too. This clause gives the agent a reason that it can act on.
  - id: read-only
    effect: deny
    note: This agent only reads. Put your findings in your answer.
    match:
      kind: [file, network]
      verb: [write, delete, move, post, put, patch]

  # Even a GET carries data out in its URL, so name only hosts that you trust, and have the
  # tool check each redirect. The final / keeps out hosts such as arxiv.org.evil.example.
  - id: read-sites
    effect: permit
    match:
      kind: [network]
      verb: [get, head]
      target_prefix:
        - https://en.wikipedia.org/wiki/
        - https://arxiv.org/

  - id: read-papers
    effect: permit
    match:
      kind: [file]
      verb: [read, list]
      target_prefix: [/workspace/papers/]
