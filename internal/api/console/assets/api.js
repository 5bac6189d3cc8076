// Calls the console's routes. Every string that they give is ready to show.

/** @typedef {"pending" | "approved" | "granted" | "succeeded" | "failed" | "rejected" | "expired" | "withdrawn"} State */
/**
 * @typedef {{
 *   id: string, state: State, erased: boolean, summary: string, operation: string, caller: string, mandate: string, created: string,
 *   left_ms: number, progress?: string[], waits?: string, repeat?: boolean, waited_s?: number
 * }} Row
 */
/** @typedef {{Label: string, Value: string}} Field */
/** @typedef {{approver: string, approved: boolean, comment?: string, at: string}} Answer */
/** @typedef {{size: number, root: string, entries?: {index: number, event: string, actor: string, time: string}[]}} Log */
/**
 * @typedef {Row & {
 *   items?: string[], effects_state: string, fields?: Field[], parameters?: Field[], verified: Field[], stated?: Field[], rule: Field[],
 *   justification: string, answers?: Answer[], report: string, budgets?: Field[], released?: boolean, log?: Log
 * }} Detail
 */
/** @typedef {{request_id: string} | {fragment: string}} Question */

export const unreachable = "The server cannot be reached.";

export class Failure extends Error {
  /**
   * @param {number} status Zero when nothing answered.
   * @param {string} reason
   */
  constructor(status, reason) {
    const [, code = "", text] = /^(?:([A-Z_]+): )?(.*?)\.?$/s.exec(reason) ?? [];
    super(`${text.charAt(0).toUpperCase()}${text.slice(1)}.`);
    this.status = status;
    this.code = code;
  }

  /** Whether the same call may work later. */
  get passing() {
    return this.status === 0 || this.status >= 500;
  }
}

/**
 * @param {string} route
 * @param {object} [body] Makes the call a post.
 * @returns {Promise<any>}
 */
export async function call(route, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, answer;
  try {
    // Under the page's own no-referrer policy, some browsers would send "Origin: null".
    response = await fetch(`/approvals/api/${route}`, { ...post, referrerPolicy: "strict-origin", signal: AbortSignal.timeout(20_000) });
    answer = await response.json();
  } catch {
    throw new Failure(0, unreachable);
  }
  if (!response.ok) throw new Failure(response.status, answer.reason ?? `The server answered ${response.status}`);
  return answer;
}

let [pauseMs, pausedAt] = [0, 0];

/**
 * Acts once the server answers again. The pause grows while failures keep coming, and ends when the network is back.
 * @param {() => void} act
 */
export function whenBack(act) {
  [pauseMs, pausedAt] = [Date.now() - pausedAt > 30_000 ? 1000 : Math.min(1.5 * pauseMs, 5000), Date.now()];
  const timer = setTimeout(ask, pauseMs);
  addEventListener("online", ask);
  function ask() {
    clearTimeout(timer);
    removeEventListener("online", ask);
    call("site").then(act, () => whenBack(act));
  }
}

/** @type {(error: unknown) => boolean} */
export const isPassing = (error) => error instanceof Failure && error.passing;

/** @type {(error: unknown) => boolean} */
export const isSignedOut = (error) => error instanceof Failure && error.status === 401;

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
