// Starts whichever page the address names.

import { button, el, fill, find } from "/assets/dom.js";
import { call, isSignedOut, messageOf } from "./api.js";
import { showEnrolment, showSignIn } from "./entry.js";
import { showHistory } from "./history.js";
import { showInbox } from "./inbox.js";
import { warn } from "./live.js";
import { showPanel } from "./parts.js";
import { showRequest } from "./request.js";

/** @param {string} name */
function showAccount(name) {
  const nav = find("nav", HTMLElement);
  nav.hidden = false;
  for (const a of nav.querySelectorAll("a")) if (a.pathname === location.pathname) a.ariaCurrent = "page";
  const leave = () => location.assign("/approvals");
  const signOut = () => call("sign-out", {}).then(leave, (error) => (isSignedOut(error) ? leave() : warn(`You are still signed in. ${messageOf(error)}`)));
  fill(find("#account", HTMLElement), el("span", "muted name", name), button("link", "Sign out", signOut));
}

async function start() {
  const { origin } = await call("site");
  if (!origin) return showPanel("Approvals are not set up", "Passkeys belong to one address. The operator has to give it to the server as --public-url.");
  if (new URL(origin).origin !== location.origin) return location.replace(origin + location.pathname + location.hash);

  const [, , page, id] = location.pathname.split("/");
  if (page === "enrol") return showEnrolment();
  const { name } = await call("session");
  showAccount(name);
  if (page === "history") return showHistory();
  if (page === "preview") return showRequest({ fragment: location.hash.slice(1) });
  if (page === "requests") return showRequest({ request_id: id });
  return showInbox();
}

// Another link in the same tab changes only the fragment, and a page that Back restores may be stale.
addEventListener("hashchange", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());

start().catch((error) => {
  if (isSignedOut(error)) return showSignIn();
  showPanel("Approvals are unavailable", `${messageOf(error)} Nothing is approved in the meantime.`, button("button primary", "Try again", () => location.reload()));
});
