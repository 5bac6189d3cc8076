// Enrols by invitation, and signs in. A link's fragment is still there afterwards.

import { button, el, fill } from "/assets/dom.js";
import { Failure, call, messageOf, whenBack } from "./api.js";
import { alertBox, link, showPanel } from "./parts.js";
import { ceremony, supported } from "./passkey.js";
import { signOn } from "./trip.js";

export const noPasskeys = () =>
  el("p", "notice warn", "This browser cannot use passkeys here. Open this address in a current browser, not inside another app. It must be HTTPS or localhost.");

/**
 * @param {string} label
 * @param {() => Promise<void>} act
 * @returns {HTMLElement[]}
 */
export function actionButton(label, act) {
  const problem = alertBox();
  const control = button("button primary", label, async () => {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true";
    fill(problem);
    await act().catch((error) => {
      const text = messageOf(error);
      fill(problem, text);
      if (error instanceof Failure && !error.status) {
        whenBack(() => problem.textContent === text && fill(problem, "The connection is back. Try again."));
      }
    });
    control.ariaDisabled = null;
  });
  return [control, problem];
}

/** @type {typeof actionButton} */
export const passkeyButton = (label, act) => (supported ? actionButton(label, act) : [noPasskeys()]);

/** @param {string[]} issuers Those that offer single sign-on. */
export function showSignIn(issuers) {
  const byPasskey = passkeyButton("Sign in with a passkey", () => ceremony("sign-in", {}).then(() => location.reload()));
  if (issuers.length) {
    byPasskey[0].classList.remove("primary");
    return showPanel("Sign in", "Sign in to read and answer what agents ask of you.",
      ...issuers.flatMap((issuer) => {
        // The issuer remembers who signed out here, and would otherwise send the same person back.
        const [another, problem] = actionButton(`Use another ${issuer} account`, () => signOn(issuer, { fresh: true }));
        another.className = "link small";
        return [...actionButton(`Sign in with ${issuer}`, () => signOn(issuer)), another, problem];
      }),
      el("p", "muted small", "If the operator sent you an invitation:"), ...byPasskey);
  }
  showPanel("Sign in", "Use your passkey to read and answer what agents ask of you.",
    ...byPasskey,
    el("p", "muted small", "No passkey yet? Ask the operator for an invitation, which they make with ", el("code", "", "writ principal invite"), "."));
}

export async function showEnrolment() {
  const body = { invitation: location.hash.slice(1) };
  try {
    const { name } = await call("enrol/begin", body);
    showPanel(`Enrol as ${name}`, "Create a passkey on a device that only you can unlock. You will use it to sign in, and again for each approval.",
      ...passkeyButton("Create a passkey", () => ceremony("enrol", body).then(() => location.replace("/approvals"))),
      el("p", "muted small", "This invitation works once."));
  } catch (error) {
    if (!(error instanceof Failure) || error.passing) throw error;
    showPanel("This invitation cannot be used", error.message,
      el("p", "muted small", "If someone else may have used it, tell the operator. If you have enrolled already, ", link("", "/approvals", "sign in"), "."));
  }
}
