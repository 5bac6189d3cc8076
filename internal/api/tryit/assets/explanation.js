// Shows how each clause stands to each part of the action.

import { button, el, fill, find, prose, visible } from "/assets/dom.js";

/** @import { ClauseResult, Outline, Part } from "./api.js" */
/** @import { Editor } from "./editor.js" */

const box = find("#explanation", HTMLDetailsElement);
const tones = new Map([["permit", "good"], ["escalate", "warn"]]);
const statuses = { missed: "Missed", failed: "Failed", not_evaluated: "Not evaluated", met_folded: "Met when folded", met: "Met" };

/**
 * @param {Outline | Error} outline
 * @param {Editor} mandate
 */
export function showExplanation(outline, mandate) {
  const body = find(".stack", HTMLElement, box);
  if (outline instanceof Error) {
    fill(body, el("p", "muted small", `There is no explanation. ${visible(outline.message)}`));
  } else if (outline.parts.length) {
    fill(body, ...outline.parts.map((part) => partBlock(part, mandate)));
    // "No clause covers this action" says little without the clauses that came close.
    if (outline.code === "default") box.open = true;
  } else {
    return;
  }
  box.hidden = false;
}

/**
 * @param {Part} part
 * @param {Editor} mandate
 * @returns {HTMLElement}
 */
function partBlock({ kind, verb, target, outcome, code, reason, clauses, omitted }, mandate) {
  const tone = tones.get(outcome) ?? "bad";
  return el(
    "div",
    "part stack tight small",
    el("div", "row", el("span", `badge ${tone}`, outcome), el("span", "muted", visible(`${kind} ${verb}`)), el("code", "", visible(target))),
    el("ul", "plain-list", ...clauses.map((clause) => clauseRow(clause, tone, mandate))),
    omitted > 0 && el("p", "muted", `And ${omitted} more that came no closer.`),
    code !== "clause" && el("p", "", prose(reason)),
  );
}

/**
 * @param {ClauseResult} clause
 * @param {string} tone
 * @param {Editor} mandate
 * @returns {HTMLElement}
 */
function clauseRow({ id, effect, line, decided, conditions, why }, tone, mandate) {
  const groups = Object.entries(statuses).flatMap(([status, label]) => {
    const names = conditions.filter((c) => c.status === status).map(({ name, detail }) => (detail ? `${name} (${detail})` : name));
    return names.length ? `${label}: ${names.join(", ")}.` : [];
  });
  return el(
    "li",
    decided ? `decided ${tone}` : "",
    el("span", "", line ? button("link", visible(id), () => mandate.jump(line)) : visible(id), " ", el("span", "muted", effect)),
    el("span", "", decided && el("strong", "", "Decides. "), visible(groups.join(" "))),
    ...(why ?? []).map((sentence) => el("p", "why muted", visible(sentence))),
  );
}
