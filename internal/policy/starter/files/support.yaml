# Clauses are read from the top, and the first that matches decides.
schema_version: writ-1
mandate_id: support
purpose: Let a support agent look up customers and make small refunds, and ask before anything larger.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
# A budget caps a total over a rolling window, across every call and replica.
budgets:
  # One total for each order. Use counterparty if your tool names the customer there.
  - {id: order, max_total: {value: "200", currency: USD}, window: 30d, per: [target], over: escalate}
  # No approval goes past this one.
  - {id: daily, max_total: {value: "20000", currency: USD}, window: 24h, over: deny}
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

  # max_amount holds for one refund, and the budgets for their sum. Over 5000, or in another currency, it is denied.
  - id: small-refund
    effect: permit
    match:
      kind: [transaction]
      verb: [refund]
      max_amount: {value: "50", currency: USD}
    budgets: [order, daily]

  - id: large-refund
    effect: escalate
    match:
      kind: [transaction]
      verb: [refund]
      max_amount: {value: "1000", currency: USD}
    budgets: [order, daily]

  # Put approvers in the group with: writ principal add NAME --role approver --mandate support --group finance
  - id: very-large-refund
    effect: escalate
    note: A refund over 1,000 USD needs two people from finance.
    match:
      kind: [transaction]
      verb: [refund]
      max_amount: {value: "5000", currency: USD}
    budgets: [order, daily]
    approval: {quorum: 2, group: finance}
