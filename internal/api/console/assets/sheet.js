// Lays a request out for reading, in the order in which `writ approve` prints it. Nothing is folded or cut.

import { el } from "/assets/dom.js";
import { facts, link, logHead, pathOf, said, states, when } from "./parts.js";

/** @import { Child } from "/assets/dom.js" */
/** @import { Answer, Detail as Stored, Log, State } from "./api.js" */
/**
 * @typedef {Omit<Stored, "answers" | "log"> & {
 *   answers?: (Answer & {mine?: boolean, void?: string})[], repeats?: {id: string, state: State}, frozen?: string,
 *   over_budget?: boolean,
 *   caller_gone?: boolean, settled_by?: string, settled_by_me?: boolean,
 *   log?: Omit<Log, "entries"> & {entries?: (NonNullable<Log["entries"]>[number] & {reason?: string})[]}
 * }} Detail
 */

/** @type {(d: Detail) => boolean} */
export const isOpen = (d) => d.state === "pending" || d.state === "approved";

/**
 * How a request stands, in words that hold none of a user's text.
 * @param {Detail} d
 * @returns {{tone: string, label: string, meaning: string}}
 */
export function verdict(d) {
  const plain = states[d.state];
  if (d.frozen) {
    const meaning = `The operator has frozen this ${d.frozen}. Until that is lifted, the tool is refused and nobody can approve.`;
    return { tone: "warn", label: `${plain.label}, but frozen`, meaning };
  }
  if (d.over_budget && d.state === "approved") {
    const meaning = "No approval goes past this budget. The tool is refused until it has room, and may then do this once.";
    return { tone: "warn", label: "Approved, but over budget", meaning };
  }
  if (d.caller_gone) {
    const meaning = "The caller that asked was removed, or its key was replaced after a leak. The tool was not allowed to do this.";
    return { tone: "neutral", label: "Ended", meaning };
  }
  if (d.state === "rejected" && !d.id) {
    const meaning = "The same operation was rejected in another request, which worded it differently. That covers this link too.";
    return { ...plain, meaning };
  }
  if (!d.settled_by) return plain;
  return { ...plain, meaning: `The tool never reported. An approver has recorded that it ${d.state === "succeeded" ? "did" : "did not do"} this.` };
}

/** @type {Partial<Record<State, string>>} */
const earlierOutcomes = {
  granted: "Its outcome is unknown, so it may have happened.",
  succeeded: "It succeeded.",
  failed: "It failed.",
};

/**
 * @param {Detail} d
 * @returns {Child}
 */
export function repeated(d) {
  return d.repeats && el("div", "card", el("div", "verdict warn", el("div", "",
    el("h2", "", "This repeats an earlier request"),
    el("p", "", `The tool had already been allowed to do the same operation. ${earlierOutcomes[d.repeats.state]} `,
      isOpen(d) && "This request would let it do so again. ", link("", pathOf(d.repeats.id), "See the earlier request")))));
}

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
  return [
    el("div", "card",
      el("section", "card-body stack tight lead",
        el("div", "row apart", el("p", "eyebrow", isOpen(d) ? "What will happen" : "What was asked"), clock),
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
  return d.budgets && el("div", "card", section("", "Budgets", facts(d.budgets)));
}

/**
 * What has become of it.
 * @param {Detail} d
 * @returns {Child}
 */
export function outcome(d) {
  if (d.state === "pending" && !d.answers && !d.progress && !d.waits && !d.frozen) return null;
  const { tone, label, meaning } = verdict(d);
  const answers = (d.answers ?? []).map((a) => el("li", `signed ${a.void ? "warn" : a.approved ? "good" : "bad"}`, el("div", "",
    el("p", "", a.approved ? "Approved by " : "Rejected by ", el("strong", "", said(a.approver)), el("span", "muted small", " · ", when(a.at))),
    a.void && el("p", "notice warn", `This approval does not count: ${a.void}.`),
    a.comment && el("p", "", said(a.comment)))));
  return el("div", "card",
    el("div", `verdict ${tone}`, el("div", "", el("h2", "", label), el("p", "", d.waits && !d.frozen ? `${d.waits} You can still reject it.` : meaning))),
    d.progress && section("", "Approvals", ...d.progress.map((line) => el("p", "", said(line)))),
    d.answers && section("", d.id ? "Answers" : "Answers to the other request", el("ul", "plain-list stack tight", ...answers)),
    d.released && section("", "Released", el("p", "", "The caller released this grant’s charge, saying that the work did not happen.")),
    d.report && !d.settled_by && section("", "The tool’s report", el("p", "", said(d.report))),
    d.settled_by && section("", "Settled", el("p", "", "By ", el("strong", "", said(d.settled_by))), el("p", "", said(d.report))));
}

/**
 * @param {Detail} d
 * @returns {Child[]}
 */
export function trail(d) {
  const { id, log } = d;
  if (!log) return [el("p", "muted small", "This preview came in the link. ", isOpen(d) && "Nothing is stored until you answer.")];
  const entries = (log.entries ?? []).map((e) =>
    el("li", "", el("code", "muted", `#${e.index}`), ` ${e.event}${e.reason ? ` Confirm (${e.reason})` : ""} · `, said(e.actor), el("span", "muted", " · ", when(e.time))));
  return [el("h2", "", "Audit log"), el("ul", "plain-list small", ...entries), logHead(log), el("p", "muted small", "Request ", el("code", "", id))];
}
