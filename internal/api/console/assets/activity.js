// Sums up what happened under the approver's mandates. Each figure is a link to its rows.

import { el } from "/assets/dom.js";
import { call } from "./api.js";
import { chart, counted, hourMs } from "./chart.js";
import { link, said, show, when } from "./parts.js";
import { between, pathTo, scopeHere, span } from "./scope.js";

/** @import { Child } from "/assets/dom.js" */
/** @import { Scope } from "./scope.js" */
/** @typedef {{name: string, mandate?: string, example: string, count: number, scope: Scope}} Group */
/**
 * @typedef {{
 *   budget: string, mandate: string, per: string, erased: boolean, used: string, max: string, window: string, share: number, scope: Scope,
 *   charges: {at: string, amount: string}[], unlisted: string
 * }} Total
 */
/** @typedef {{what: "mandate" | "caller" | "approver", name: string, since: string, raw: string}} Freeze */
/** @typedef {Record<"opened" | "answered" | "by_link" | "waiting" | "expired" | "withdrawn" | "median" | "p90", number>} Requests */
/**
 * @typedef {{
 *   recording: boolean, refusals: number, shadow: number, dropped: number, hours: number[][], requests: Requests,
 *   by_clause?: Group[], by_subject?: Group[], totals?: Total[], gaps?: string[], frozen?: Freeze[]
 * }} Overview
 */

const periods = [{ id: "24h", name: "24 hours", days: 0 }, { id: "7d", name: "7 days", days: 7 }, { id: "30d", name: "30 days", days: 30 }];

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
const card = (title, ...children) =>
  Object.assign(el("section", "card", el("h2", "card-head row", title), ...children), { ariaLabel: title });

/** @type {(rows: Child[], otherwise: string) => HTMLElement} */
const list = (rows, otherwise) =>
  rows.some(Boolean) ? el("ul", "plain-list list", ...rows) : el("p", "card-body none muted", otherwise);

/** @type {(href: string, name: Child[], figure: Child, ...more: Child[]) => HTMLElement} */
const line = (href, name, figure, ...more) =>
  el("li", "", link("line", href, el("span", "", ...name), el("strong", "figure", figure), ...more));

/** @type {(share: number, tone: string) => HTMLElement} The figure beside it says the same. */
function meter(share, tone) {
  const filled = el("span", "");
  filled.style.width = `${100 * Math.min(share, 1)}%`;
  return el("span", `meter ${tone}`, filled);
}

/** @type {(mandate: string) => HTMLElement} */
const within = (mandate) => el("span", "within muted small", "in ", said(mandate));

/** @type {(groups: Group[], period: Scope) => HTMLElement[]} */
const ranking = (groups, period) => groups.map(({ name, mandate, example, count, scope }) =>
  line(pathTo("refusals", { ...period, ...scope }),
    [el("strong", "", said(name)), " ", mandate && within(mandate)], count.toLocaleString(),
    el("code", "muted example", said(example)), meter(count / groups[0].count, "refusal")));

/** @type {(r: Requests, requests: (scope: Scope) => string) => Child[]} */
function answers(r, requests) {
  /** @type {(name: string, n: number, scope: Scope) => Child} */
  const count = (name, n, scope) => n > 0 && line(requests(scope), [name], n.toLocaleString());
  /** @type {(name: string, seconds: number) => Child} */
  const time = (name, seconds) => r.answered > 0 && line(requests({ answer: "within", seconds: `${seconds}` }), [name], span(seconds));
  return [
    time("Half were answered within", r.median),
    time("9 in 10 were answered within", r.p90),
    r.answered >= 10 && line(requests({ answer: "after", seconds: `${r.p90}` }), ["Any that took longer"], "→"),
    count("Answered after a wait", r.answered, { answer: "after", seconds: "0" }),
    count("Answered from a link, wait unknown", r.by_link, { answer: "link" }),
    count("Still waiting", r.waiting, { answer: "none", state: "pending" }),
    count("Expired unanswered", r.expired, { answer: "none", state: "expired" }),
    count("Withdrawn unanswered", r.withdrawn, { answer: "withdrawn" }),
  ];
}

/** @type {(total: Total, period: Scope) => HTMLElement} */
function budget({ budget, mandate, per, erased, used, max, window, share, scope, charges, unlisted }, period) {
  /** @type {(name: Child, amount: string) => HTMLElement} */
  const part = (name, amount) => el("li", "row apart", name, el("span", "figure", amount));
  return el("li", "line",
    el("span", "", el("strong", "", said(budget)), " ", within(mandate)),
    el("strong", "figure", `${Math.floor(100 * share + 1e-9).toLocaleString()}%`),
    (per || erased) && el("code", "muted example", erased ? "Whose total this is was erased" : said(per)),
    meter(share, share >= 1 ? "bad" : share >= 0.8 ? "warn" : "request"),
    el("details", "small", el("summary", "", `${used} of ${max} in ${window}`),
      el("ul", "plain-list", ...charges.map(({ at, amount }) => part(when(at), amount)),
        unlisted !== "0" && part(charges.length ? "Earlier charges" : "Charges that are not listed", unlisted)),
      el("p", "row",
        link("", pathTo("refusals", { ...period, ...scope, code: "over_budget" }), "The mandate's refusals over budget"),
        link("", pathTo("history", { ...period, ...scope }), "Its requests"))));
}

/** @type {(freeze: Freeze) => HTMLElement} */
function frozen({ what, name, since, raw }) {
  const href = what === "approver" ? pathTo("history", { search: `"${raw}"` }) : pathTo("refusals", { since, [what]: raw, code: "frozen" });
  return line(href, [`The ${what} `, el("strong", "", said(name))], el("span", "muted small", "since ", when(since)));
}

/** @type {(href: string, name: string, figure: string, note: string) => HTMLElement} */
const tile = (href, name, figure, note) =>
  link("card tile", href, el("span", "eyebrow", name), el("strong", "", figure), el("span", "muted small", note));

export async function showActivity() {
  const chosen = periods.find(({ id }) => id === scopeHere().period) ?? periods[1];
  // The server counts by the hours of UTC. Where a day begins on a half hour, it is taken from the next whole one.
  const until = new Date((Math.floor(Date.now() / hourMs) + 1) * hourMs);
  const midnight = new Date(+until - hourMs);
  midnight.setHours(0, 0, 0, 0);
  const since = new Date(chosen.days ? Math.ceil(midnight.setDate(midnight.getDate() + 1 - chosen.days) / hourMs) * hourMs : +until - 24 * hourMs);
  const period = between(since, until);
  /** @type {Overview} */
  const o = await call("activity", { scope: period });
  const r = o.requests;
  /** @type {(scope: Scope) => string} */
  const requests = (scope) => pathTo("history", { ...period, ...scope });
  const none = o.recording || o.refusals ? "None in this period." : "Refusals are not being recorded.";
  const choices = periods.map((p) => Object.assign(link("", `#period=${p.id}`, p.name), { ariaCurrent: p === chosen ? "true" : null }));
  const freezes = card("Frozen", list((o.frozen ?? []).map(frozen), "Nothing under your mandates is frozen."));
  freezes.classList.toggle("frozen", Boolean(o.frozen));

  show("Activity",
    el("div", "row apart", el("h1", "", "Activity"), Object.assign(el("div", "choices", ...choices), { role: "group", ariaLabel: "Period" })),
    !o.recording && el("p", "notice warn signed", el("span", "", el("strong", "", "This server is not recording refusals. "),
      "The operator turns that on with ", el("code", "", "writ serve --record-refusals"), ".")),
    o.dropped > 0 && el("p", "notice warn signed",
      `${counted(o.dropped, "more refusal")} in this period had to be dropped for lack of room. The figures leave them out.`),
    o.frozen && freezes,
    el("div", "tiles",
      tile(pathTo("refusals", period), "Refusals", o.recording || o.refusals ? o.refusals.toLocaleString() : "–",
        o.shadow ? `${o.shadow.toLocaleString()} in shadow runs` : "Checks not permitted"),
      tile(requests({}), "Requests", r.opened.toLocaleString(), `${r.waiting.toLocaleString()} still waiting`),
      tile(requests({ answer: "after", seconds: "0" }), "Median answer", r.answered ? span(r.median) : "–",
        r.answered ? `9 in 10 within ${span(r.p90)}` : "No wait to measure"),
      tile(requests({ answer: "none", state: "expired" }), "Expired", r.expired.toLocaleString(), "with no answer")),
    Object.assign(el("section", "card card-body stack chart", el("h2", "unseen", "Over time"), ...chart(since, o.hours, chosen.days > 0)), { ariaLabel: "Over time" }),
    el("div", "halves",
      card("Top refusals by clause", list(ranking(o.by_clause ?? [], period), none)),
      card("Top refusals by program or target", list(ranking(o.by_subject ?? [], period), none)),
      card("Budgets nearest their caps now", list((o.totals ?? []).map((total) => budget(total, period)), "No budget has anything charged to it."),
        ...(o.gaps ?? []).map((gap) => el("p", "card-body gap muted small", "This list may be incomplete: ", said(gap)))),
      card("How long answers take", list(answers(r, requests), "No request was opened in this period."))),
    !o.frozen && freezes,
    el("p", "muted small", "Only your mandates are counted. Previews are never recorded, even when they are denied. ",
      "Requests that only their requester may see are left out, with those mandates' refusals that name a user. ",
      "A wait runs to the first answer, and is rounded up. ",
      o.recording && !o.dropped && "No refusal was dropped in this period."));
}
