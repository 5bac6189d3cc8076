// Sends the person to their issuer. Where they were, and what they had typed, stay in the tab: no address
// that anyone else supplies is ever gone back to.

import { call } from "./api.js";

const key = "writ-sign-on";

/** @typedef {{back: string, comment?: string}} Trip */

const here = () => location.pathname + location.hash;

/** @returns {Trip} */
export function trip() {
  const kept = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  return /^\/approvals($|[/#])/.test(kept.back) ? kept : { back: "/approvals" };
}

/**
 * @param {string} issuer
 * @param {{fresh?: boolean} & Partial<Trip>} [options] `fresh` has the issuer ask who they are, whatever it remembers.
 * @returns {Promise<void>}
 */
export async function signOn(issuer, { fresh = false, back = here(), comment } = {}) {
  const { url } = await call("sign-on/begin", { issuer, fresh });
  sessionStorage.setItem(key, JSON.stringify({ back, comment }));
  location.assign(url);
}

/** @returns {string | undefined} The comment with which the person left this very page, once. */
export function keptComment() {
  const { back, comment } = trip();
  if (back !== here()) return undefined;
  sessionStorage.removeItem(key);
  return comment;
}
