// Verifies a receipt with WebCrypto. A check that cannot be made is never reported as passed.

import { canonical, parse } from "./canonical.js";

/** @import { Decision, Key, Receipt } from "./api.js" */

/** @typedef {{state: "passed" | "failed" | "unknown", text: string}} Finding */

const receiptType = "hanria-receipt-v1";

/** @type {(text: string) => BufferSource} */
const utf8 = (text) => new TextEncoder().encode(text);

/** @type {(holds: boolean, passed: string, failed: string) => Finding} */
const finding = (holds, passed, failed) => (holds ? { state: "passed", text: passed } : { state: "failed", text: failed });

/**
 * Makes every check that does not depend on the time.
 * @param {Receipt} receipt
 * @param {{decision: Decision, action: string, mandateDigest?: string}} shown
 * @param {() => Promise<Key[]>} keys
 * @returns {Promise<Finding[]>}
 */
export async function verify(receipt, { decision, action, mandateDigest }, keys) {
  return [
    await attempt("The signature", () => signature(receipt, keys)),
    await attempt("The action’s digest", () => actionDigest(receipt, action)),
    finding(
      receipt.outcome === decision.outcome && receipt.clause === decision.clause && receipt.mandate_digest === mandateDigest,
      "It names this outcome and clause, and the server’s digest of this mandate.",
      "It names another outcome, clause or mandate.",
    ),
  ];
}

/**
 * @param {Receipt} receipt
 * @returns {Finding}
 */
export function expiry(receipt) {
  const end = new Date(receipt.not_after);
  const time = end.toLocaleTimeString();
  return finding(Date.now() < end.getTime(), `It lasts until ${time}.`, `It expired at ${time}, by this device’s clock.`);
}

/**
 * @param {string} what
 * @param {() => Promise<Finding>} check
 * @returns {Promise<Finding>}
 */
async function attempt(what, check) {
  try {
    if (!crypto.subtle) throw new Error("Browsers verify only on HTTPS or localhost.");
    return await check();
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    const cause = name === "NotSupportedError" ? "This browser lacks Ed25519." : message;
    return { state: "unknown", text: `${what} could not be checked. ${cause}` };
  }
}

/**
 * @param {Receipt} receipt
 * @param {() => Promise<Key[]>} keys
 * @returns {Promise<Finding>}
 */
async function signature({ signature, ...signed }, keys) {
  const key = (await keys()).find(({ kid }) => kid === signed.kid);
  if (!key) return { state: "failed", text: "Its key is not one that this server publishes." };
  const publicKey = await crypto.subtle.importKey("jwk", { kty: "OKP", crv: "Ed25519", x: key.x }, "Ed25519", false, ["verify"]);
  const holds = /^[\w-]{86}$/.test(signature) && (await crypto.subtle.verify(
    "Ed25519",
    publicKey,
    Uint8Array.from(atob(signature.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0)),
    utf8(`${receiptType}\n${canonical(signed)}`),
  ));
  return finding(holds, `It is signed with this server’s ${key.scope} key.`, "The signature does not match the receipt.");
}

/**
 * @param {Receipt} receipt
 * @param {string} action
 * @returns {Promise<Finding>}
 */
async function actionDigest(receipt, action) {
  const sum = await crypto.subtle.digest("SHA-256", utf8(`hanria-action-v1${canonical(parse(action))}`));
  const digest = Array.from(new Uint8Array(sum), (byte) => byte.toString(16).padStart(2, "0")).join("");
  return finding(digest === receipt.action_digest, "It is for exactly the action shown.", "It is for another action.");
}
