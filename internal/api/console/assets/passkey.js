// Runs WebAuthn ceremonies. Their JSON forms are converted here, since only recent browsers can do it.

import { call } from "./api.js";

export const supported = "PublicKeyCredential" in window;

/** @type {(text: string) => Uint8Array} */
const decode = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

/** @type {(bytes: ArrayBuffer) => string} */
const encode = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

/** @type {(holder: {id: string}) => object} */
const withId = (holder) => ({ ...holder, id: decode(holder.id) });

/**
 * Begins a ceremony, has the person use their passkey, and finishes it.
 * @param {"enrol" | "passkey" | "sign-in" | "vouch" | "approve"} route
 * @param {object} body Goes with both posts.
 * @param {() => Promise<void>} [beforeFinish] Throws if the passkey's answer must not be sent after all.
 * @returns {Promise<any>}
 */
export async function ceremony(route, body, beforeFinish) {
  const { options, state } = await call(`${route}/begin`, body);
  const credential = await ask(options.publicKey ?? options, route === "enrol" || route === "passkey");
  await beforeFinish?.();
  return call(`${route}/finish`, { ...body, state, response: toJSON(credential) });
}

/**
 * @param {any} options
 * @param {boolean} create
 * @returns {Promise<PublicKeyCredential>}
 */
async function ask(options, create) {
  const publicKey = {
    ...options,
    challenge: decode(options.challenge),
    user: options.user && withId(options.user),
    allowCredentials: options.allowCredentials?.map(withId),
    excludeCredentials: options.excludeCredentials?.map(withId),
  };
  try {
    return /** @type {PublicKeyCredential} */ (await navigator.credentials[create ? "create" : "get"]({ publicKey }));
  } catch (cause) {
    const { name, message } = /** @type {Error} */ (cause);
    if (name === "InvalidStateError") throw new Error("This device already has your passkey. Use that one, or choose another device.", { cause });
    if (name === "NotAllowedError") throw new Error("The passkey was cancelled or not verified, so nothing was sent.", { cause });
    throw new Error(`The browser could not use a passkey: ${message}`, { cause });
  }
}

/**
 * @param {PublicKeyCredential} credential
 * @returns {object}
 */
function toJSON(credential) {
  const given = /** @type {any} */ (credential.response);
  const parts = ["clientDataJSON", "attestationObject", "authenticatorData", "signature", "userHandle"].filter((name) => given[name]);
  return {
    id: credential.id,
    rawId: encode(credential.rawId),
    type: credential.type,
    clientExtensionResults: credential.getClientExtensionResults(),
    response: { ...Object.fromEntries(parts.map((name) => [name, encode(given[name])])), transports: given.getTransports?.() },
  };
}
