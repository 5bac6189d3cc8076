# Clauses are read from the top, and the first that matches decides.
schema_version: 0.2-draft
mandate_id: email
purpose: Let an agent write to colleagues, and ask before mail leaves the company.
# A forgotten mandate stops working at this time. Choose an earlier one.
not_valid_after: 2040-01-01T00:00:00Z
default: deny
# Have the tool check each recipient, Cc and Bcc included, and send only if all are permitted.
# The target is mailto:ADDRESS. The counterparty is that address's domain, in lower case.
# Writ cannot see where a list or an alias delivers.
clauses:
  - id: no-forwarding
    effect: deny
    note: A forwarding rule would send mail that nobody checks.
    match:
      kind: [administrative]
      verb: [add_forwarding_rule]

  # A counterparty matches exactly, so list each subdomain that you mean.
  - id: colleagues
    effect: permit
    note: Mail to a colleague stays in the company.
    match:
      kind: [network]
      verb: [send_email]
      counterparty: [example.com]

  - id: outsiders
    effect: escalate
    note: Mail that has left the company cannot be recalled.
    match:
      kind: [network]
      verb: [send_email]
