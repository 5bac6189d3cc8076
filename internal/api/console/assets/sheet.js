// Lays a request out for reading, in the order in which `writ approve` prints it. Nothing is folded or cut.

import { el } from "/assets/dom.js";
import { facts, logHead, said, states, when } from "./parts.js";

/** @import { Child } from "/assets/dom.js" */
/** @import { Detail } from "./api.js" */

/** @type {(classes: string, title: string, ...children: Child[]) => HTMLElement} */
const section = (classes, title, ...children) =>
  Object.assign(el("section", `card-body stack tight ${classes}`, el("h2", "eyebrow", title), ...children), { ariaLabel: title });

/**
 * What is asked, which never changes unless it is erased.
 * @param {Detail} d
 * @param {HTMLElement} clock
 * @returns {Child[]}
 */
export function asked(d, clock) {
  const items = el("ul", "effects");
  for (const item of d.items ?? []) items.append(el("li", "", said(item)));
  const open = d.state === "pending" || d.state === "approved";
  return [
    el("div", "card",
      el("section", "card-body stack tight lead",
        el("div", "row apart", el("p", "eyebrow", open ? "What will happen" : "What was asked"), clock),
        el("h1", d.summary.length > 160 ? "long" : "", d.erased ? "The content of this request was erased" : said(d.summary)),
        d.erased && el("p", "muted", "Its action, effects and justification are gone. The audit log keeps who asked, who answered, and when."),
        d.items && items,
        d.effects_state && el("p", "muted small", "State now: ", el("code", "", said(d.effects_state)))),
      d.fields && section("", "Operation", facts(d.fields, "exact")),
      d.parameters && section("", "Parameters", facts(d.parameters, "exact named")),
      el("div", "pair",
        section("", "Who asks",
          el("h3", "source good", "Verified by Writ"), facts(d.verified),
          d.stated && el("h3", "source", "Only stated by the caller"), d.stated && facts(d.stated)),
        section("", "Rule", facts(d.rule)))),
    !d.erased && section("claim", "The agent’s own claim, which nobody has checked", el("blockquote", "", said(d.justification))),
  ];
}

/**
 * The totals that a grant would charge, which move while the request waits.
 * @param {Detail} d
 * @returns {Child}
 */
export function budgets(d) {
  return d.budgets && section("", "Budgets", facts(d.budgets));
}

/**
 * What has become of it.
 * @param {Detail} d
 * @returns {Child}
 */
export function outcome(d) {
  if (d.state === "pending" && !d.answers && !d.progress && !d.waits) return null;
  const { tone, label, meaning } = states[d.state];
  const answers = (d.answers ?? []).map((a) => el("li", `signed ${a.approved ? "good" : "bad"}`, el("div", "",
    el("p", "", a.approved ? "Approved by " : "Rejected by ", el("strong", "", said(a.approver)), el("span", "muted small", " · ", when(a.at))),
    a.comment && el("p", "", said(a.comment)))));
  return el("div", "card",
    el("div", `verdict ${tone}`, el("div", "", el("h2", "", label), el("p", "", d.waits ? `${d.waits} You can still reject it.` : meaning))),
    d.progress && section("", "Approvals", ...d.progress.map((line) => el("p", "", said(line)))),
    d.answers && section("", "Answers", el("ul", "plain-list stack tight", ...answers)),
    d.released && section("", "Released", el("p", "", "The caller released this grant’s charge, saying that the work did not happen.")),
    d.report && section("", "The tool’s report", el("p", "", said(d.report))));
}

/**
 * @param {Detail} d
 * @returns {Child[]}
 */
export function trail({ id, log }) {
  if (!log) return [el("p", "muted small", "This preview came in the link. Nothing is stored until you answer.")];
  const entries = (log.entries ?? []).map((e) =>
    el("li", "", el("code", "muted", `#${e.index}`), ` ${e.event} · `, said(e.actor), el("span", "muted", " · ", when(e.time))));
  return [el("h2", "", "Audit log"), el("ul", "plain-list small", ...entries), logHead(log), el("p", "muted small", "Request ", el("code", "", id))];
}
