# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "deploy.yaml"
agent: release-agent
cases:
  - {kind: administrative, verb: get_status, target: production/checkout, outcome: permit, clause: status}
  - {kind: administrative, verb: restart, target: production/databases/orders, outcome: deny, clause: protect-data}
  - {kind: administrative, verb: roll_back, target: production/checkout, outcome: escalate, clause: production}
  - {kind: administrative, verb: deploy, target: production/checkout, parameters: {replicas: 4},
     outcome: escalate, clause: production}
  - {kind: process, verb: execute, target: kubectl get pods, outcome: deny}

  # Replicas
  - {name: ten, kind: administrative, verb: deploy, target: staging/checkout, parameters: {replicas: 10},
     outcome: permit, clause: staging}
  - {name: eleven, kind: administrative, verb: deploy, target: staging/checkout, parameters: {replicas: 11},
     outcome: deny, clause: replica-limit}
  - {name: none, kind: administrative, verb: scale, target: production/checkout, parameters: {replicas: 0},
     outcome: deny, clause: replica-limit}
  - {name: not given, kind: administrative, verb: deploy, target: staging/checkout,
     outcome: error, code: condition_failed}
