// Sends the person to their issuer. Where they were stays in the tab: no address
// that anyone else supplies is ever gone back to.

import { call } from "./api.js";

const key = "writ-sign-on";

/** @typedef {{back: string}} Trip */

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
export async function signOn(issuer, { fresh = false, back = here() } = {}) {
  const { url } = await call("sign-on/begin", { issuer, fresh });
  sessionStorage.setItem(key, JSON.stringify({ back }));
  location.assign(url);
}
