// A scope selects the rows behind a figure. It travels in a link's fragment, which reaches no proxy's log.

import { el, visible } from "/assets/dom.js";
import { link, said, when } from "./parts.js";

/** @import { Child } from "/assets/dom.js" */
/** @typedef {Record<string, string>} Scope */

/** @type {(page: "history" | "refusals", scope: Scope) => string} */
export const pathTo = (page, scope) => `/approvals/${page}#${new URLSearchParams(scope)}`;

/** @type {() => Scope} */
export const scopeHere = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @type {(from: Date, to: Date) => Scope} */
export const between = (from, to) => ({ since: from.toISOString(), until: to.toISOString() });

/**
 * @param {number} seconds
 * @returns {string} Such as "90 s", "20 min" or "3 days".
 */
export function span(seconds) {
  if (seconds < 120 && seconds !== 60) return `${seconds} s`;
  if (seconds < 7200 && seconds !== 3600) return `${Math.ceil(seconds / 60)} min`;
  return seconds <= 86_400 ? `${Math.ceil(seconds / 3600)} h` : `${Math.ceil(seconds / 86_400)} days`;
}

/**
 * Says what a list is limited to, and offers all of it. Anyone can write a link, so a scope's text is a user's.
 * @param {Scope} scope
 * @param {string[]} named The fields that the list heeds, beside the times.
 * @returns {Child}
 */
export function limits(scope, named) {
  const time = span(Number(scope.seconds));
  const answers = new Map([
    ["none", "Not answered"], ["withdrawn", "Withdrawn before an answer"], ["link", "Answered from a link"],
    ["within", `Answered within ${time}`], ["after", Number(scope.seconds) ? `Answered after more than ${time}` : "Answered after a wait"],
  ]);
  const labels = new Map([["subject", "Program or target"], ["mandate", "Mandate"], ["clause", "Clause"], ["code", "Code"], ["caller", "Caller"]]);
  /** @type {(...children: Child[]) => HTMLElement} */
  const chip = (...children) => el("span", "chip", ...children);
  const chips = [
    scope.since && chip("From ", when(scope.since), scope.until && " to ", scope.until && when(scope.until)),
    ...named.map((name) => scope[name] &&
      (name === "answer" ? chip(answers.get(scope.answer)) : chip(`${labels.get(name)} `, said(visible(scope[name]))))),
  ].filter(Boolean);
  return chips.length > 0 && el("p", "limits row small", el("span", "unseen", "Limited to: "), ...chips, link("", location.pathname, "Show all"));
}
