# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "payments.yaml"
agent: billing-agent
cases:
  - {kind: administrative, verb: update, target: payees/supplier-hosting, outcome: deny, clause: protect-payees}
  - {name: 200 USD to supplier-hosting, kind: transaction, verb: pay, target: invoices/1, counterparty: supplier-hosting,
     amount: {value: "200", currency: USD}, outcome: permit, clause: small-invoice}
  - {name: 200.01 USD to supplier-hosting, kind: transaction, verb: pay, target: invoices/1, counterparty: supplier-hosting,
     amount: {value: "200.01", currency: USD}, outcome: escalate, clause: other-invoice}
  - {name: 5 USD to stranger, kind: transaction, verb: pay, target: invoices/1, counterparty: stranger,
     amount: {value: "5", currency: USD}, outcome: escalate, clause: other-invoice}
  - {name: 5000.01 USD to supplier-hosting, kind: transaction, verb: pay, target: invoices/1, counterparty: supplier-hosting,
     amount: {value: "5000.01", currency: USD}, outcome: deny}
  - {name: 5 EUR to supplier-hosting, kind: transaction, verb: pay, target: invoices/1, counterparty: supplier-hosting,
     amount: {value: "5", currency: EUR}, outcome: deny}

  # Cases are played in order, and what is permitted or approved counts towards the budgets.
  - {name: five small invoices, repeat: 5, kind: transaction, verb: pay, target: invoices/2, counterparty: supplier-stationery,
     amount: {value: "200", currency: USD}, outcome: permit, clause: small-invoice}
  - {name: the sixth escalates, kind: transaction, verb: pay, target: invoices/3, counterparty: supplier-stationery,
     amount: {value: "1", currency: USD}, outcome: escalate, clause: small-invoice, code: over_budget}
  - {name: ten payments on the next day, advance: 24h, repeat: 10, kind: transaction, verb: pay, target: invoices/4,
     counterparty: supplier-hosting, amount: {value: "1", currency: USD}, outcome: permit, clause: small-invoice}
  - {name: the eleventh escalates, kind: transaction, verb: pay, target: invoices/5, counterparty: supplier-hosting,
     amount: {value: "1", currency: USD}, outcome: escalate, clause: small-invoice, code: over_budget}
