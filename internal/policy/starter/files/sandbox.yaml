# Clauses are read from the top, and the first that matches decides.
schema_version: 0.2-draft
mandate_id: sandbox
purpose: Keep a coding agent's file access inside its project.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
clauses:
  - id: deny-sensitive
    effect: deny
    note: Keys and system settings are off limits.
    match:
      kind: [file]
      target_prefix: [~/.ssh/, /etc/]

  - id: permit-workspace
    effect: permit
    match:
      kind: [file]
      verb: [read, write]
      target_prefix: [/workspace/project/]
# Writ sees only the text of a path, so have the tool resolve symlinks before it asks.
# Deleting, moving and running commands match no clause, and so are denied.
