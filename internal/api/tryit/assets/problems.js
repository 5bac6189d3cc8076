// Lists a mandate's problems, each with a way to its line.

import { button, el, fill, find, visible } from "/assets/dom.js";
import { counted, jsonBlock } from "./result.js";

/** @import { Problem } from "./api.js" */
/** @import { Editor, Mark } from "./editor.js" */

const box = find("#problems", HTMLElement);

/** @type {(problem: Problem) => string} */
const toneOf = ({ severity }) => (severity === "warning" ? "warn" : "bad");

/**
 * @param {Problem[]} problems
 * @param {{mandate: Editor, action: Editor}} editors
 * @returns {Mark[]} The mandate's lines to mark.
 */
export function showProblems(problems, editors) {
  const warnings = problems.filter((problem) => toneOf(problem) === "warn").length;
  const counts = Object.entries({ error: problems.length - warnings, warning: warnings })
    .flatMap(([noun, n]) => (n ? counted(n, noun) : []));
  fill(
    box,
    el("div", "card-head row apart", el("h2", "", "In the mandate"), el("span", "count muted small", counts.join(", "))),
    el("ul", "plain-list", ...problems.map((problem) => item(problem, editors))),
  );
  box.classList.remove("stale");
  box.hidden = problems.length === 0;
  return problems.flatMap((problem) => (problem.line ? { line: problem.line, tone: toneOf(problem) } : []));
}

/**
 * Brings the first of the gravest problems on screen, and its line into the editor's view.
 * @param {Problem[]} problems Those that are listed.
 * @param {Editor} mandate
 */
export function revealProblems(problems, mandate) {
  const first = Math.max(0, problems.findIndex((problem) => toneOf(problem) === "bad"));
  const { line, column } = problems[first];
  if (line) mandate.reveal(line, column);
  box.querySelectorAll("li")[first]?.scrollIntoView({ block: "nearest" });
}

/** Greys the list and says that it is old. It stays, since people mend one problem after another. */
export function outdateProblems() {
  if (box.hidden) return;
  box.classList.add("stale");
  fill(find(".count", HTMLElement, box), "Out of date: found before your edit");
}

/**
 * @param {Problem} problem
 * @param {{mandate: Editor, action: Editor}} editors
 * @returns {HTMLElement}
 */
function item(problem, { mandate, action }) {
  const { line, column, code, path, message, witness } = problem;
  const tone = toneOf(problem);
  return el(
    "li",
    "card-body stack tight",
    el(
      "div",
      "row small",
      el("span", `badge ${tone}`, tone === "warn" ? "Warning" : "Error"),
      line ? button("link", `Line ${line}`, () => mandate.jump(line, column)) : null,
      el("code", "muted", visible(path ? `${code} at ${path}` : code)),
    ),
    el("p", "", visible(message)),
    witness && witnessBlock(JSON.parse(witness), action),
  );
}

/**
 * @param {unknown} witness An action that holds only text, so that JSON.parse has rounded nothing.
 * @param {Editor} action
 * @returns {HTMLElement}
 */
function witnessBlock(witness, action) {
  return el(
    "div",
    "stack tight",
    el("p", "muted small", "This action would slip past the clause. Load it, mend the mandate, then check it."),
    jsonBlock(witness),
    el("div", "", button("button compact", "Load as the action", () => action.replace(JSON.stringify(witness, null, 2)))),
  );
}
