# Clauses are read from the top, and the first that matches decides.
schema_version: writ-1
mandate_id: support
purpose: Let a support agent look up customers and make small refunds, and ask before anything larger.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
clauses:
  - id: protect-staff
    effect: deny
    note: Staff accounts are not support's to touch.
    match:
      kind: [administrative]
      target_prefix: [staff/]

  - id: look-up
    effect: permit
    match:
      kind: [administrative]
      verb: [get_user]
      target_prefix: [users/]

  - id: delete-user
    effect: escalate
    note: A deleted account cannot be brought back.
    match:
      kind: [administrative]
      verb: [delete_user]
      target_prefix: [users/]

  # A ceiling holds for one refund, not for a total. Over 5000, or in another currency, it is denied.
  - id: small-refund
    effect: permit
    match:
      kind: [transaction]
      verb: [refund]
      max_amount: {value: "50", currency: USD}

  - id: large-refund
    effect: escalate
    match:
      kind: [transaction]
      verb: [refund]
      max_amount: {value: "1000", currency: USD}

  # Put approvers in the group with: writ principal add NAME --role approver --mandate support --group finance
  - id: very-large-refund
    effect: escalate
    note: A refund over 1,000 USD needs two people from finance.
    match:
      kind: [transaction]
      verb: [refund]
      max_amount: {value: "5000", currency: USD}
    approval: {quorum: 2, group: finance}
