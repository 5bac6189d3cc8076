// Starts whichever page the address names.

import { button, el, fill, find } from "/assets/dom.js";
import { showActivity } from "./activity.js";
import { call, isPassing, isSignedOut, messageOf, unreachable, whenBack } from "./api.js";
import { showEnrolment, showSignIn } from "./entry.js";
import { showHistory } from "./history.js";
import { showInbox } from "./inbox.js";
import { announce } from "./live.js";
import { link, showPanel } from "./parts.js";
import { showRefusals } from "./refusals.js";
import { showRequest } from "./request.js";
import { finishSignOn, showPasskeys } from "./signon.js";

/** @type {string[]} */
let issuers = [];

/** Stays at the address, so that whoever signs in next gets the same link. What this person typed is forgotten. */
async function signOut() {
  try {
    await call("sign-out", {});
  } catch (error) {
    if (!isSignedOut(error)) {
      announce(`You are still signed in. ${messageOf(error)}`);
      return whenBack(() => announce("You are still signed in. Sign out again."));
    }
  }
  history.replaceState(null, "");
  sessionStorage.clear();
  location.reload();
}

/**
 * @param {string} name
 * @param {string} [issuer]
 */
function showAccount(name, issuer) {
  const nav = find("nav", HTMLElement);
  if (issuer && nav.hidden) find("main", HTMLElement).after(el("footer", "page small", link("", "/approvals/passkeys", "Your passkeys")));
  nav.hidden = false;
  for (const a of nav.querySelectorAll("a")) if (a.pathname === location.pathname) a.ariaCurrent = "page";
  fill(find("#account", HTMLElement), el("span", "unseen", "Signed in as "), el("bdi", "muted name", name), button("link", "Sign out", signOut));
}

async function start() {
  const site = await call("site");
  const { origin } = site;
  issuers = site.issuers ?? [];
  if (!origin) return showPanel("Approvals are not set up", "Passkeys belong to one address. The operator has to give it to the server as --public-url.");
  if (new URL(origin).origin !== location.origin) return location.replace(origin + location.pathname + location.hash);

  const [, , page, id] = location.pathname.split("/");
  if (page === "enrol") return showEnrolment();
  if (page === "sign-on") return finishSignOn(decodeURIComponent(id));
  const { name, issuer } = await call("session");
  showAccount(name, issuer);
  if (page === "passkeys" && issuer) return showPasskeys(issuer);
  if (page === "history") return showHistory();
  if (page === "activity") return showActivity();
  if (page === "refusals") return showRefusals();
  if (page === "preview") return showRequest({ fragment: location.hash.slice(1) }, issuer);
  if (page === "requests") return showRequest({ request_id: id }, issuer);
  return showInbox();
}

// Another link in the same tab changes only the fragment, and a page that Back restores may be stale.
addEventListener("hashchange", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());

function open() {
  start().catch((error) => {
    if (isSignedOut(error)) return showSignIn(issuers);
    showPanel("Approvals are unavailable", `${messageOf(error)} Nothing is approved in the meantime.`,
      button("button primary", "Try again", () => location.reload()));
    // A part of the page may have failed to load as well.
    if (messageOf(error) === unreachable) whenBack(() => location.reload());
    else if (isPassing(error)) whenBack(open);
  });
}

open();
