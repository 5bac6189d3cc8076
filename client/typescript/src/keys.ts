import { createPublicKey, verify } from "node:crypto";

import { type JsonText, readObject } from "./json.js";

/** A public key that signs receipts and grants. */
export interface Key {
  kid: string;
  /** The Ed25519 public key, in unpadded base64url. */
  x: string;
  /** "operator", or "inline" for mandates that anyone may have written. A key with no scope is an operator's. */
  scope?: string;
}

const fields = ["kty", "crv", "kid", "x", "scope"];

/** Reads a JWKS, or a GetKeys reply as JSON. It passes over keys that are not Ed25519. */
export function parseKeys(text: JsonText): Key[] {
  return readKeys(readObject(text, "a key set").keys);
}

export function readKeys(list: unknown): Key[] {
  const keys = Array.isArray(list) ? list.flatMap(readKey) : [];
  if (keys.length === 0) {
    throw new TypeError('there is no Ed25519 key: expected {"keys": [{"kid": ..., "x": ...}]}, as "writ keys export" writes');
  }
  return keys;
}

/**
 * Ignores unknown members, as a JWK's reader must, but not a near miss of a known one: a scope that
 * went unread would turn an inline key into an operator's.
 */
function readKey(item: unknown, index: number): Key[] {
  const known: Record<string, string> = {};
  for (const [name, value] of Object.entries(readObject(item, `keys[${index}]`))) {
    const field = name.trim().toLowerCase();
    if (!fields.includes(field)) continue;
    if (name !== field || typeof value !== "string" || value === "") {
      throw new TypeError(`keys[${index}]: \`${field}\` must be spelled just so, and hold text that is not empty`);
    }
    known[field] = value;
  }
  const { kty = "OKP", crv = "Ed25519", kid, x, scope = "operator" } = known;
  if (kty !== "OKP" || crv !== "Ed25519") return [];
  if (!kid || !x || decode(x)?.length !== 32) throw new TypeError(`keys[${index}]: a key needs a \`kid\`, and 32 bytes of base64url in \`x\``);
  return [{ kid, x, scope }];
}

export function signedBy({ x }: Key, message: string, signature: unknown): boolean {
  const bytes = typeof signature === "string" ? decode(signature) : undefined;
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
  return bytes !== undefined && verify(null, Buffer.from(message), key, bytes);
}

/** Buffer skips what it cannot decode, which would give a signature many spellings. */
export function decode(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64url");
  return bytes.toString("base64url") === text ? bytes : undefined;
}
