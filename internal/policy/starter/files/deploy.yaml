# Clauses are read from the top, and the first that matches decides.
schema_version: writ-1
mandate_id: deploy
purpose: Let an agent deploy to staging, and ask before it changes production.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
# A target is ENVIRONMENT/SERVICE. Put the image's digest in the parameters, not a tag that can
# move, so that an approval covers one build.
# Shell commands match no clause, and so are denied.
clauses:
  - id: protect-data
    effect: deny
    note: Production databases change only through a reviewed migration.
    match:
      kind: [administrative]
      target_prefix: [production/databases/]

  # If replicas is missing or is not a number, the outcome is error: a condition is never skipped.
  - id: replica-limit
    effect: deny
    note: A service runs from 1 to 10 replicas.
    match:
      kind: [administrative]
      verb: [deploy, scale]
      when: parameters.replicas < 1 || parameters.replicas > 10

  - id: status
    effect: permit
    match:
      kind: [administrative]
      verb: [get_status]
      target_prefix: [staging/, production/]

  - id: staging
    effect: permit
    match:
      kind: [administrative]
      verb: [deploy, scale, roll_back, restart]
      target_prefix: [staging/]

  # Put approvers in the group with: writ principal add NAME --role approver --mandate deploy --group release
  - id: production
    effect: escalate
    note: Two people from the release group approve each change to production.
    match:
      kind: [administrative]
      verb: [deploy, scale, roll_back, restart]
      target_prefix: [production/]
    approval: {quorum: 2, group: release, exclude_requester: true}
