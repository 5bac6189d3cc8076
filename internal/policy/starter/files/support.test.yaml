# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "support.yaml"
agent: support-agent
cases:
  - {kind: administrative, verb: get_user, target: users/42, outcome: permit, clause: look-up}
  - {kind: administrative, verb: delete_user, target: users/42, outcome: escalate, clause: delete-user}
  - {kind: administrative, verb: get_user, target: staff/1, outcome: deny, clause: protect-staff}
  - {kind: administrative, verb: set_role, target: users/42, outcome: deny}

  # Each tier of refund, on both sides of its ceiling
  - {name: 50 USD, kind: transaction, verb: refund, target: orders/7,
     amount: {value: "50", currency: USD}, outcome: permit, clause: small-refund}
  - {name: 50.01 USD, kind: transaction, verb: refund, target: orders/7,
     amount: {value: "50.01", currency: USD}, outcome: escalate, clause: large-refund}
  - {name: 1000 USD, kind: transaction, verb: refund, target: orders/7,
     amount: {value: "1000", currency: USD}, outcome: escalate, clause: large-refund}
  - {name: 1000.01 USD, kind: transaction, verb: refund, target: orders/7,
     amount: {value: "1000.01", currency: USD}, outcome: escalate, clause: very-large-refund}
  - {name: 5000 USD, kind: transaction, verb: refund, target: orders/7,
     amount: {value: "5000", currency: USD}, outcome: escalate, clause: very-large-refund}
  - {name: 5000.01 USD, kind: transaction, verb: refund, target: orders/7,
     amount: {value: "5000.01", currency: USD}, outcome: deny}
  - {name: 5 EUR, kind: transaction, verb: refund, target: orders/7,
     amount: {value: "5", currency: EUR}, outcome: deny}

  # Cases are played in order, and what is permitted or approved counts towards the budgets.
  - {name: four refunds of one order, repeat: 4, kind: transaction, verb: refund, target: orders/8,
     amount: {value: "50", currency: USD}, outcome: permit, clause: small-refund}
  - {name: the fifth escalates, kind: transaction, verb: refund, target: orders/8,
     amount: {value: "50", currency: USD}, outcome: escalate, clause: small-refund, code: over_budget}
  - {name: there is room after 30 days, advance: 30d, kind: transaction, verb: refund, target: orders/8,
     amount: {value: "50", currency: USD}, outcome: permit, clause: small-refund}
  - {name: three approved refunds, repeat: 3, approved: true, kind: transaction, verb: refund, target: orders/9,
     amount: {value: "5000", currency: USD}, outcome: escalate, clause: very-large-refund}
  - {name: nobody can approve a fourth that day, kind: transaction, verb: refund, target: orders/10,
     amount: {value: "5000", currency: USD}, outcome: deny, clause: very-large-refund, code: over_budget}
