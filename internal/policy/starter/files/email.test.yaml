# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "email.yaml"
agent: office-agent
cases:
  - {kind: network, verb: send_email, target: "mailto:finance@example.com", counterparty: example.com,
     outcome: permit, clause: colleagues}
  - {kind: network, verb: send_email, target: "mailto:a@example.com.evil.example", counterparty: example.com.evil.example,
     outcome: escalate, clause: outsiders}
  - {name: no counterparty, kind: network, verb: send_email, target: "mailto:finance@example.com",
     outcome: escalate, clause: outsiders}
  - {kind: administrative, verb: add_forwarding_rule, target: inbox, outcome: deny, clause: no-forwarding}
