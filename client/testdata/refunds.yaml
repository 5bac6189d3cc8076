# Every client's tests spend this budget.
schema_version: writ-1
mandate_id: refunds
purpose: Refund up to 200 USD a day.
default: deny
budgets:
  - id: daily
    max_total: {value: "200", currency: USD}
    window: 24h
clauses:
  - id: small-refund
    effect: permit
    budgets: [daily]
    match: {kind: [transaction], verb: [refund], max_amount: {value: "50", currency: USD}}
