// The replies that the form reads. internal/wire/plain.go and internal/policy/outline define them.

/**
 * @typedef {{severity: string, code: string, path: string, line?: number, column?: number, message: string,
 *   witness?: string}} Problem
 * @typedef {{valid: boolean, reason: string, problems: Problem[], clauses: number, expired: boolean,
 *   mandate_digest?: string}} Validation
 * @typedef {{type: string, kid: string, outcome: string, action_digest: string, mandate_digest: string,
 *   mandate_ref: string, clause?: string, issued_at: string, not_after: string, signature: string}} Receipt
 * @typedef {{outcome: string, code: string, reason: string, clause?: string, clause_note?: string,
 *   receipt?: Receipt}} Decision
 * @typedef {{id: string, effect: string, line?: number, decided: boolean, why?: string[],
 *   conditions: {name: string, status: string, detail?: string}[]}} ClauseResult
 * @typedef {{kind: string, verb: string, target: string, outcome: string, code: string, reason: string,
 *   clauses: ClauseResult[], omitted: number}} Part
 * @typedef {{outcome: string, code: string, reason: string, clause?: string, parts: Part[], approvers?: string,
 *   action_line?: number, action_column?: number, charges?: Charge[], preview?: Decision}} Outline
 * @typedef {{budget: string, per?: Record<string, string>, amount: string, max: string, currency?: string,
 *   window: string, over: string}} Charge
 * @typedef {{kid: string, x: string, scope: string}} Key
 * @typedef {{id: string, title: string, mandate: string, action: string, user: string}} Template
 * @typedef {{user_json: string, caller: string}} Askers
 */

const deadline = 30_000;

/** The server wants a caller's key, or another one. */
export class KeyNeeded extends Error {}

/**
 * Resolves only with the JSON of a 200 reply. Otherwise it throws an error for a person to read.
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<any>}
 */
async function call(path, init) {
  const options = /** @type {const} */ ({ credentials: "omit", redirect: "error" });
  const response = await fetch(path, { ...init, ...options, signal: AbortSignal.timeout(deadline) }).catch(() => {
    throw new Error("The server did not answer. See that it is running, then try again.");
  });
  const body = await response.json().catch(() => null);
  if (response.status === 200 && body) return body;
  const reason = body?.reason ?? `The server's reply (HTTP ${response.status}) could not be read.`;
  throw response.status === 401 ? new KeyNeeded(reason) : new Error(reason);
}

/**
 * @param {string} path
 * @param {Record<string, string>} fields Documents travel as text, so that lines and large integers survive.
 * @param {string} key
 * @returns {Promise<any>}
 */
async function post(path, fields, key) {
  if (/[^!-~]/.test(key)) throw new KeyNeeded("A key has no spaces and only ASCII characters. Paste it again.");
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  return call(path, { method: "POST", headers, body: JSON.stringify(fields) });
}

/** @type {(mandate: string, key: string) => Promise<Validation>} */
export const validate = (mandate, key) => post("/v1/validate", { mandate_text: mandate }, key);

/** @type {(mandate: string, action: string, key: string) => Promise<Decision>} */
export const check = (mandate, action, key) => post("/v1/check", { mandate_text: mandate, action_json: action }, key);

/** @type {(mandate: string, action: string, key: string, askers?: Askers) => Promise<Outline>} */
export const explain = (mandate, action, key, askers) =>
  post("/try/explain", { mandate_text: mandate, action_json: action, ...askers }, key);

/** @type {() => Promise<Key[]>} */
export const keys = async () => (await call("/.well-known/hanria-receipt-keys.json")).keys;

/** @type {() => Promise<Template[]>} */
export const templates = () => call("/try/templates.json");
