// The pages of someone who comes by single sign-on: the return from the issuer, and their passkeys.

import { el } from "/assets/dom.js";
import { Failure, call } from "./api.js";
import { actionButton, passkeyButton } from "./entry.js";
import { link, showPanel } from "./parts.js";
import { ceremony } from "./passkey.js";
import { signOn, trip } from "./trip.js";

/**
 * @param {string} permit
 * @param {string} back
 */
function showCreation(permit, back) {
  showPanel("Create your passkey", "Create it on a device that only you can unlock. You will use it for each approval.",
    ...passkeyButton("Create a passkey", () => ceremony("passkey", { permit }).then(() => location.replace(back))),
    el("p", "muted small", "You have five minutes. ", link("", back, "Not now")));
}

/** @param {string} issuer */
export async function finishSignOn(issuer) {
  const [query, kept] = [new URLSearchParams(location.search), trip()];
  history.replaceState(null, "", location.pathname);
  try {
    // Anyone can write this address, so the issuer's description of an error is not shown.
    const error = /^[a-z_]{1,40}$/.exec(query.get("error") ?? "")?.[0] ?? "no code";
    if (!query.has("code")) throw new Failure(403, `The issuer did not sign you in (${error})`);
    const { permit } = await call("sign-on/finish", { issuer, code: query.get("code"), state: query.get("state") });
    if (permit) showCreation(permit, kept.back);
    else location.replace(kept.back);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    showPanel("You were not signed in", error.message, ...actionButton("Try again", () => signOn(issuer, kept)),
      el("p", "muted small", link("", kept.back, "Go back")));
  }
}

/** @param {string} issuer */
export async function showPasskeys(issuer) {
  const { count, by_login: byLogin } = await call("passkeys");
  const has = count ? `You have ${count} ${count === 1 ? "passkey" : "passkeys"}.` : "You have no passkey, so you can read and reject, but not approve.";
  const vouch = () => ceremony("vouch", {}).then(({ permit }) => showCreation(permit, location.pathname));
  if (byLogin) {
    showPanel("Your passkeys", `${has} To add one, first log in again.`, ...passkeyButton("Add a passkey", () => signOn(issuer, { fresh: true })));
  } else if (count) {
    showPanel("Your passkeys", `${has} To add another, first use one that you have.`, ...passkeyButton("Add a passkey", vouch),
      el("p", "muted small", "If you have lost one, tell the operator."));
  } else {
    showPanel("Your passkeys", `${has} Ask the operator to allow another.`);
  }
}
