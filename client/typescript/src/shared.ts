import { createHash } from "node:crypto";

import { canonicalJson, type JsonObject } from "./json.js";
import { decode, type Key, signedBy } from "./keys.js";

/** The type of a receipt that is a leaf of a Merkle tree, whose root alone is signed. */
export const sharedType = "writ-shared-receipt-v1";

const hashBytes = 32;
const maxPath = 16;
export const maxRoots = 1024;

/**
 * Holds only that a key made a signature, which stays true. Whether the key is trusted is asked for
 * each receipt, so every verifier can share this.
 */
export const verifiedRoots = new Set<string>();

/** Verifies a signature once for all the receipts that share it. */
export function rootSignedBy(key: Key, fields: JsonObject, signature: unknown): boolean {
  const root = rootOf(fields);
  if (root === undefined) return false;
  const signed = JSON.stringify([key.x, root, typeof signature === "string" && signature]);
  if (verifiedRoots.has(signed)) return true;
  if (!signedBy(key, `writ-receipt-root-v1\n${root}`, signature)) return false;
  verifiedRoots.add(signed);
  for (const oldest of verifiedRoots) {
    if (verifiedRoots.size <= maxRoots) break;
    verifiedRoots.delete(oldest);
  }
  return true;
}

/** Follows a receipt's path, and gives the root in hex, or nothing if the path is malformed. */
function rootOf({ path, ...leaf }: JsonObject): string | undefined {
  if (path !== undefined && (typeof path !== "string" || path === "")) return undefined;
  const hashes = decode(path ?? "");
  if (!hashes || hashes.length % hashBytes !== 0 || hashes.length > maxPath * hashBytes) return undefined;
  let node = hash(0, [Buffer.from(`${sharedType}\n${canonicalJson(leaf)}`)]);
  for (let at = 0; at < hashes.length; at += hashBytes) {
    node = hash(1, [node, hashes.subarray(at, at + hashBytes)].sort((a, b) => a.compare(b)));
  }
  return node.toString("hex");
}

function hash(prefix: 0 | 1, parts: Buffer[]): Buffer {
  return createHash("sha256").update(Buffer.concat([Buffer.of(prefix), ...parts])).digest();
}
