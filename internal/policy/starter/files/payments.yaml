# Clauses are read from the top, and the first that matches decides.
schema_version: writ-1
mandate_id: payments
purpose: Let an agent pay small invoices from known suppliers, and ask before anything larger.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
# max_amount holds for one payment, and a budget for their sum over a rolling window.
# These two limit what is paid with nobody asked. For a limit that no approval goes past, see the support starter.
budgets:
  - {id: supplier, max_total: {value: "1000.00", currency: USD}, window: 30d, per: [counterparty], over: escalate}
  - {id: daily, max_count: 10, window: 24h, over: escalate}
# Over 5000, in another currency or without an amount, a payment matches no clause and is denied.
clauses:
  - id: protect-payees
    effect: deny
    note: Only the finance team may add a payee or change bank details.
    match:
      kind: [administrative]
      target_prefix: [payees/]

  # The counterparty must be your own id for the payee, never a name read from the invoice.
  - id: small-invoice
    effect: permit
    note: A small invoice from a known supplier needs nobody.
    match:
      kind: [transaction]
      verb: [pay]
      counterparty: [supplier-hosting, supplier-stationery]
      target_prefix: [invoices/]
      max_amount: {value: "200.00", currency: USD}
    budgets: [supplier, daily]

  - id: other-invoice
    effect: escalate
    note: A payment over 200 USD, or to another payee, needs a person.
    match:
      kind: [transaction]
      verb: [pay]
      target_prefix: [invoices/]
      max_amount: {value: "5000.00", currency: USD}
