# Clauses are read from the top, and the first that matches decides.
schema_version: writ-1
mandate_id: tenants
purpose: Let an agent touch only the tenant of the user it works for.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
# user.tenant comes from the user's verified token: list `tenant` among the issuer's claims.
# No parameter counts, so the tool must take the tenant from the target and from nowhere else.
clauses:
  # A tenant named "" or "a/b" would reach into another's folder, and so would "A" where case is ignored.
  - id: no-tenant
    effect: deny
    note: This needs a signed-in user whose tenant is written in a-z, 0-9, _ and -.
    match:
      kind: [file, administrative]
      when: "!has(user.tenant) || !user.tenant.matches('^[a-z0-9_-]+$')"

  - id: own-tenant
    effect: permit
    match:
      kind: [file, administrative]
      when: action.target.startsWith('tenants/' + user.tenant + '/')
