openapi: 3.1.0
info:
  title: Writ
  version: "1"
  description: >-
    Decides whether an AI agent's action is within a mandate. Treat any reply but 200 with the outcome
    `permit` as a refusal. Later versions may add fields and codes.
security: [{key: []}, {}]
paths:
  /v1/check:
    post:
      operationId: check
      summary: Decide one action
      parameters: [{$ref: "#/components/parameters/UserToken"}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CheckRequest"}}}
      responses:
        "200":
          description: The decision. A bad mandate or action is a decision too.
          content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
        default: &failure
          description: >-
            400 for a body that cannot be read, 401 for a missing or wrong key, 403 for a mandate outside
            the caller's list or a foreign Origin or Host, 413 past 16 MiB, and 429 or 503 under overload.
          content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
  /v1/validate:
    post:
      operationId: validate
      summary: List what is wrong with a mandate
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ValidateRequest"}}}
      responses:
        "200":
          description: Every problem at once.
          content: {application/json: {schema: {$ref: "#/components/schemas/Validation"}}}
        default: *failure
  /.well-known/jwks.json:
    get:
      operationId: operatorKeys
      summary: The keys that sign for the operator's mandates
      security: []
      responses: &keys
        "200":
          description: A JWK set.
          content: {application/json: {schema: {$ref: "#/components/schemas/Keys"}}}
  /.well-known/hanria-receipt-keys.json:
    get:
      operationId: allKeys
      summary: The operator and inline keys, for verifiers that pin mandate_digest themselves
      security: []
      responses: *keys
  /healthz:
    get:
      operationId: health
      summary: Whether the server is deciding
      security: []
      responses:
        "200":
          description: It is, even while the store is down.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
components:
  parameters:
    UserToken:
      name: writ-user-token
      in: header
      description: The token of the end user for whom a caller asks. The action's on_behalf_of must be their name.
      schema: {type: string}
  securitySchemes:
    key: {type: http, scheme: bearer, description: "A key, or a workload's token. Inline mandates need none on loopback or under --allow-anonymous."}
  schemas:
    ValidateRequest:
      type: object
      description: Give exactly one of the fields.
      additionalProperties: false
      properties:
        mandate: &mandate
          type: object
          description: An inline mandate, with schema_version, mandate_id, purpose, default and clauses.
        mandate_id: &mandate_id {type: string, description: A mandate that the operator loaded. It needs a key.}
        mandate_text: &mandate_text {type: string, description: An inline mandate as JSON or YAML text. Problems get lines and columns.}
    CheckRequest:
      type: object
      description: Give exactly one of mandate, mandate_id and mandate_text, and one of action and action_json.
      additionalProperties: false
      properties:
        mandate: *mandate
        mandate_id: *mandate_id
        mandate_text: *mandate_text
        action_json: {type: string, description: "The action as JSON text, for a client that would round large integers."}
        omit_receipt: {type: boolean, description: Leave the decision unsigned.}
        shared_signature: {type: boolean, description: "Ask for a writ-shared-receipt-v1, which costs a busy server less. It cannot go with omit_receipt."}
        attempt_id: {type: string, description: "A random id for this one execution. For 15 minutes, a retry with it is not charged again."}
    Decision:
      type: object
      required: [schema_version, outcome, code, reason]
      properties:
        schema_version: {type: string, const: 0.1-draft}
        outcome: {type: string, enum: [permit, deny, escalate, error], description: Only permit allows the action.}
        code: {type: string, description: "Why, such as clause, default, expired or invalid_mandate."}
        reason: {type: string, description: "Why, for a person."}
        mandate_ref: {type: string, description: The mandate's id.}
        clause: {type: string, description: "The deciding clause, if there is one."}
        clause_note: {type: string, description: That clause's note.}
        action_digest: &digest {type: string, pattern: "^[0-9a-f]{64}$"}
        charge_id: {type: string, description: "Set for a permit that was charged to budgets. Release takes it, so keep it from the model."}
        budgets:
          type: array
          description: The totals that the action was charged to, or would be. Numbers are exact decimals.
          items:
            type: object
            required: [budget, before, after, max, window, over]
            properties:
              budget: {type: string, description: The budget's id.}
              per: {type: object, additionalProperties: {type: string}, description: Which of its totals this is.}
              before: {type: string, description: The total without the action.}
              after: {type: string, description: "The total with the action, if it is charged."}
              max: {type: string}
              currency: {type: string, description: Absent for a budget that counts actions.}
              window: {type: string, description: "How far back the total reaches, such as 86400s."}
              over: {type: boolean, description: Whether after is past max.}
              room_at: {type: string, format: date-time, description: When a refused action will fit.}
        receipt:
          type: object
          description: Absent for an error.
          required: [type, kid, outcome, action_digest, mandate_digest, mandate_ref, issued_at, not_after, signature]
          properties:
            type: {type: string, enum: [hanria-receipt-v1, writ-shared-receipt-v1]}
            kid: {type: string}
            outcome: {type: string, enum: [permit, deny, escalate]}
            action_digest: *digest
            mandate_digest: *digest
            mandate_ref: {type: string}
            clause: {type: string}
            issued_at: {type: string, format: date-time}
            not_after: {type: string, format: date-time}
            signature: {type: string, description: "Ed25519, in unpadded base64url. In a shared receipt it is over the root of a Merkle tree."}
            salt: {type: string, description: "In a shared receipt: random text, which keeps its neighbours from guessing what it says."}
            path: {type: string, description: "In a shared receipt that was not signed alone: the hashes that lead to the root, joined, in unpadded base64url."}
    Validation:
      type: object
      required: [schema_version, valid, reason, problems, clauses, expired]
      properties:
        schema_version: {type: string, const: 0.1-draft}
        valid: {type: boolean}
        reason: {type: string}
        clauses: {type: integer, description: How many there are.}
        expired: {type: boolean}
        mandate_ref: {type: string, description: The mandate's id.}
        mandate_digest: *digest
        problems:
          type: array
          items:
            type: object
            required: [severity, code, path, message]
            properties:
              severity: {type: string, description: "error, or warning, which leaves the mandate valid."}
              code: {type: string}
              path: {type: string, description: The place in the document.}
              line: {type: integer}
              column: {type: integer}
              message: {type: string, description: What is wrong and how to mend it.}
              witness: {type: string, description: "An action, as JSON, that shows a restriction being defeated."}
    Keys:
      type: object
      required: [keys]
      properties:
        keys:
          type: array
          items:
            type: object
            required: [kty, crv, alg, use, kid, x, scope]
            properties:
              kty: {type: string, const: OKP}
              crv: {type: string, const: Ed25519}
              alg: {type: string, const: EdDSA}
              use: {type: string, const: sig}
              kid: {type: string}
              x: {type: string}
              scope: {type: string, description: "operator, or inline, with which anyone can have anything signed."}
    Health:
      type: object
      required: [status, store, store_name, log_id]
      properties:
        status: {type: string}
        store: {type: string, enum: [up, down], description: Whether the latest probe found the store fit for reads and writes.}
        store_name: {type: string, description: "Where the store is, with no user or password."}
        log_id: {type: string, description: The id of its audit log. Replicas that share a store give the same.}
    Failure:
      type: object
      required: [error, reason]
      properties:
        error: {type: string, description: "A code, such as bad_request."}
        reason: {type: string}
    ConnectError:
      type: object
      required: [code, message]
      properties:
        code: {type: string, description: "The gRPC status in lower case, such as failed_precondition."}
        message: {type: string, description: "A refusal's reason begins it, as in `APPROVAL_PENDING: ...`."}
        details:
          type: array
          description: A refusal's reason again, as a google.rpc.ErrorInfo in protobuf's binary form.
          items:
            type: object
            properties:
              type: {type: string}
              value: {type: string, description: Base64 with no padding.}
