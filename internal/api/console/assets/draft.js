// Keeps what a person typed on a request's page, and their last act, in the tab. It has the one place that says
// what came of that act. Both outlast the page's content, so they hold on the way through signing in.

import { el } from "/assets/dom.js";
import { account } from "./acts.js";
import { Failure } from "./api.js";

/** @import { Attempt } from "./acts.js" */

const key = () => `writ-draft ${location.pathname}${location.hash}`;

/** @type {{comment?: string, note?: string, last?: Attempt}} */
export const draft = JSON.parse(sessionStorage.getItem(key()) ?? "{}");

/** @param {typeof draft} change */
export function keep(change) {
  Object.assign(draft, change);
  try {
    if (Object.values(draft).some(Boolean)) sessionStorage.setItem(key(), JSON.stringify(draft));
    else sessionStorage.removeItem(key());
  } catch {
    // Full storage must not keep anyone from answering.
  }
}

/** @param {string} path The page's address from here on. */
export function moveTo(path) {
  sessionStorage.removeItem(key());
  history.replaceState(null, "", path);
  keep({});
}

let styles = /** @type {Promise<unknown> | undefined} */ (undefined);

export const loadStyles = () => (styles ??= new Promise((onload, failed) => {
  const onerror = () => {
    styles = undefined;
    failed(new Failure(0, "The server cannot be reached"));
  };
  document.head.append(Object.assign(el("link", ""), { rel: "stylesheet", href: "/approvals/assets/request.css", onload, onerror }));
}));

const place = Object.assign(el("div", ""), { id: "last-act", role: "alert" });

/** @param {{tone: string, text: string}} [message] */
export function tell(message) {
  if (!place.isConnected) document.body.append(place);
  if (place.textContent === (message?.text ?? "")) return;
  place.className = message?.tone ?? "";
  place.replaceChildren(message ? el("p", "page signed", message.text) : "");
}

if (draft.last || draft.comment || draft.note) {
  loadStyles().catch(() => {}); // the words do without
  tell(draft.last ? account(draft.last) : { tone: "warn", text: "Your answer has not been given yet. What you typed is kept." });
}
