// The pieces that more than one page shows.

import { el, fill, find } from "/assets/dom.js";

/** @import { Child } from "/assets/dom.js" */
/** @import { Field, Log, Row, State } from "./api.js" */

/** @type {Record<State, {tone: string, label: string, meaning: string}>} */
export const states = {
  pending: { tone: "warn", label: "Waiting", meaning: "Nothing happens unless it is approved." },
  approved: { tone: "good", label: "Approved", meaning: "The tool may now do this, once. Until it does, the approval can be withdrawn." },
  granted: { tone: "warn", label: "Outcome unknown", meaning: "The tool was told to go ahead, and has not said how it went." },
  succeeded: { tone: "good", label: "Succeeded", meaning: "The tool reported that it did this." },
  failed: { tone: "bad", label: "Failed", meaning: "The tool was told to go ahead, and reported a failure." },
  rejected: { tone: "bad", label: "Rejected", meaning: "The tool was not allowed to do this." },
  withdrawn: { tone: "neutral", label: "Withdrawn", meaning: "The caller took this request back. The tool was not allowed to do this." },
  expired: { tone: "neutral", label: "Expired", meaning: "Time ran out before the tool was allowed to do this. The agent has to ask again." },
};

/**
 * Replaces the page's content.
 * @param {string} title
 * @param {...Child} children
 */
export function show(title, ...children) {
  document.title = `${title} · Writ`;
  fill(find("main", HTMLElement), ...children);
}

/**
 * Replaces the page's content with one message.
 * @param {string} title
 * @param {string} text
 * @param {...Child} more
 */
export function showPanel(title, text, ...more) {
  show(title, el("section", "card panel stack", el("h1", "", title), el("p", "muted", text), ...more));
}

/**
 * Shows a user's text, kept from reordering or overdrawing what is around it, with the characters
 * that the server spelled out marked. Only prose comes with line breaks.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function said(text) {
  const span = el("span", text.includes("\n") ? "said lines" : "said");
  const parts = text.split(/(⟨U\+[0-9A-F]+⟩)/);
  if (parts.length > 2000) span.append(text); // a mark for each would stall the page
  else span.append(...parts.map((part, i) => (i % 2 ? el("mark", "warn", part) : part)));
  return span;
}

/** @type {(classes: string, href: string, ...children: Child[]) => HTMLAnchorElement} */
export const link = (classes, href, ...children) => Object.assign(el("a", classes, ...children), { href });

/** @type {(id: string) => string} */
export const pathOf = (id) => `/approvals/requests/${encodeURIComponent(id)}`;

/** @type {(state: State) => HTMLElement} */
export const badge = (state) => el("span", `badge ${states[state].tone}`, states[state].label);

/** @type {(time: string) => HTMLElement} */
export const when = (time) =>
  Object.assign(el("time", "", new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })), { dateTime: time });

/** @type {(title: string, text: string) => HTMLElement} */
export const empty = (title, text) => el("div", "card empty stack tight", el("h2", "", title), el("p", "muted", text));

/** @returns {HTMLElement} A place for an error, which is read out when it is filled. */
export const alertBox = () => Object.assign(el("p", "notice bad", ""), { role: "alert" });

/**
 * @param {Field[]} fields
 * @param {string} [classes]
 * @returns {HTMLElement}
 */
export function facts(fields, classes = "") {
  const list = el("dl", `facts ${classes}`);
  for (const { Label, Value } of fields) list.append(el("dt", "", said(Label)), el("dd", "", said(Value)));
  return list;
}

/** @type {(log: Log) => HTMLElement} */
export const logHead = ({ size, root }) =>
  el("p", "muted small", `The log has ${size.toLocaleString()} ${size === 1 ? "entry" : "entries"}. Its root is `, el("code", "", root));

/**
 * @param {Row} row
 * @param {...Child} aside
 * @returns {HTMLElement}
 */
export function listed(row, ...aside) {
  return el("li", "", link("listed", pathOf(row.id),
    el("span", "listed-text",
      row.erased ? el("em", "muted", "Content erased") : el("strong", "", said(row.summary)),
      row.repeat && el("span", "row", el("span", "badge warn", "Repeats an earlier request")),
      row.operation && el("code", "", said(row.operation)),
      el("span", "muted small", "From ", said(row.caller), " under ", said(row.mandate)),
      ...(row.progress ?? []).map((line) => el("span", "small", "Approvals: ", said(line))),
      row.waits && el("span", "muted small", row.waits)),
    el("span", "listed-aside small", ...aside)));
}

/**
 * Makes an element that counts down, once `tick` is called each second.
 * @param {number} leftMs
 * @returns {{element: HTMLElement, tick: () => boolean}} `tick` tells whether any time is left.
 */
export function countdown(leftMs) {
  const [element, end] = [el("span", ""), Date.now() + leftMs];
  const tick = () => {
    const seconds = Math.max(0, Math.ceil((end - Date.now()) / 1000));
    const [h, m, s] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
    element.className = `badge left ${seconds < 120 ? "warn" : "neutral"}`;
    element.textContent = `${h ? `${h} h ${m} min` : m ? `${m} min ${s} s` : `${s} s`} left`;
    return seconds > 0;
  };
  tick();
  return { element, tick };
}
