# Run these with `writ test`. A case with neither `clause` nor `code` expects the default.
mandate: "tenants.yaml"
agent: support-agent
user: {tenant: acme}
cases:
  - {kind: file, verb: read, target: tenants/acme/orders/7, outcome: permit, clause: own-tenant}
  - {kind: file, verb: read, target: tenants/globex/orders/7, parameters: {tenant: acme}, outcome: deny}
  - {kind: file, verb: read, target: tenants/acme-east/orders/7, outcome: deny}
  - {kind: file, verb: read, target: tenants/acme/../globex/orders/7, outcome: deny, code: unsafe_target}
  - {name: another tenant's user, user: {tenant: globex}, kind: file, verb: read, target: tenants/acme/orders/7, outcome: deny}
  - {name: an empty tenant, user: {tenant: ""}, kind: file, verb: read, target: tenants//acme/a, outcome: deny, clause: no-tenant}
  - {name: no user, user: false, kind: file, verb: read, target: tenants/acme/orders/7, outcome: deny, clause: no-tenant}
