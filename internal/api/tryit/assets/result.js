// Shows the answer: the verdict, what decided it, and the receipt.

import { button, el, fill, find, prose, visible } from "/assets/dom.js";
import { expiry } from "./verify.js";

/** @import { Decision, Outline, Receipt, Validation } from "./api.js" */
/** @import { Editor, Mark } from "./editor.js" */
/** @import { Finding } from "./verify.js" */

const verdictBox = find("#verdict", HTMLElement);
const decisionBox = find("#decision", HTMLElement);
const receiptBox = find("#receipt", HTMLElement);
let expiryWatch = 0;

const errorOutcome = { tone: "bad", title: "Error", meaning: "No decision could be made. Treat this as a denial." };
const outcomes = new Map([
  ["permit", { tone: "good", title: "Permit", meaning: "The agent may take this one action." }],
  ["escalate", { tone: "warn", title: "Escalate", meaning: "The agent must ask a person first." }],
  ["deny", { tone: "bad", title: "Deny", meaning: "The agent must stop, and try no other route." }],
]);
const tones = { passed: "good", failed: "bad", unknown: "warn" };

/** @type {(n: number, noun: string) => string} */
export const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Replaces the whole result, so that no part of an earlier one stays beside it.
 * @param {string} tone
 * @param {string} title
 * @param {string} text
 */
export function showVerdict(tone, title, text) {
  clearInterval(expiryWatch);
  for (const box of [decisionBox, receiptBox]) {
    fill(box);
    box.hidden = true;
  }
  find("#explanation", HTMLElement).hidden = true;
  fill(verdictBox, el("div", `verdict ${tone}`, el("div", "", el("h2", "", title), el("p", "", visible(text)))));
}

/** @param {Validation} validation */
export function showValidation({ valid, expired, clauses, problems, reason }) {
  if (!valid) {
    showVerdict("bad", "Invalid mandate", problems.length ? "Every check against it is an error until it is mended." : reason);
  } else if (expired) {
    showVerdict("warn", "Expired mandate", "It is well formed, but its time is past, so it denies every action.");
  } else {
    const warnings = problems.length ? `, and ${counted(problems.length, "warning")} to read below` : "";
    showVerdict("good", "Valid mandate", `It has ${counted(clauses, "clause")}${warnings}. No action was checked.`);
  }
}

/**
 * @param {Decision} decision
 * @param {Outline | null} outline It has the lines, and who must approve.
 * @param {{mandate: Editor, action: Editor}} editors
 * @returns {Mark[]} The mandate's line to mark, if there is one.
 */
export function showDecision({ outcome, code, reason, clause, clause_note: note }, outline, { mandate, action }) {
  const { tone, title, meaning } = outcomes.get(outcome) ?? errorOutcome;
  const supposing = outline?.charges ? " This is the answer while its budgets are empty: nothing was charged or signed." : "";
  showVerdict(tone, title, meaning + supposing);

  const line = outline?.parts.flatMap((part) => part.clauses).find((c) => c.decided && c.id === outline.clause)?.line;
  if (line) mandate.reveal(line);
  const faultLine = outline?.action_line;
  if (faultLine) {
    action.mark([{ line: faultLine, tone }]);
    action.reveal(faultLine, outline.action_column);
  }
  const facts = el("dl", "facts");
  /** @type {(name: string, ...value: import("/assets/dom.js").Child[]) => void} */
  const fact = (name, ...value) => facts.append(el("dt", "", name), el("dd", "", ...value));
  if (outcome !== "error" && !faultLine) {
    const jump = line ? button("link", `Line ${line}`, () => mandate.jump(line)) : null;
    fact("Deciding clause", clause ? el("span", "row", el("code", "", visible(clause)), jump) : "None");
  }
  if (note && !reason.includes(note.trim())) fact("Note", prose(note));
  fact("Reason", prose(reason));
  if (faultLine) {
    fact("In the action", button("link", `Line ${faultLine}`, () => action.jump(faultLine, outline.action_column)));
  }
  // The server has spelled out what is hidden in a group's name.
  if (outline?.approvers) fact("It needs", outline.approvers);
  if (outline?.preview) fact("Preview would refuse", visible(`${outline.preview.code}: ${outline.preview.reason}`));
  for (const { budget, amount, max, currency, window, per, over } of outline?.charges ?? []) {
    const total = Object.entries(per ?? {}).map(([name, value]) => ` for ${name} “${value}”`).join("");
    const terms = `${max}${currency ? ` ${currency}` : ""} in ${window}`;
    fact("Budget", el("code", "", visible(budget)), visible(`${total}: takes ${amount} of ${terms}, then ${over}`));
  }
  fact("Code", el("code", "", visible(code)));
  fill(decisionBox, facts);
  decisionBox.hidden = false;
  return line ? [{ line, tone, decides: true }] : [];
}

/**
 * Shows a receipt, and withdraws "Verified" when it expires.
 * @param {Receipt} receipt
 * @param {Finding[]} findings
 */
export function showReceipt(receipt, findings) {
  const head = el("div", "row apart");
  const list = el("ul", "plain-list small");
  const draw = () => {
    const all = [...findings, expiry(receipt)];
    const badge = all.every(({ state }) => state === "passed") ? el("span", "badge good", "Verified in this page")
      : all.some(({ state }) => state === "failed") ? el("span", "badge bad", "Not verified")
        : el("span", "badge warn", "Cannot be verified here");
    fill(head, el("h3", "", "Receipt"), badge);
    fill(list, ...all.map(({ state, text }) => el("li", `signed ${tones[state]}`, text)));
  };
  draw();
  // One long timer would run late after the device sleeps.
  expiryWatch = setInterval(() => {
    if (expiry(receipt).state === "passed") return;
    clearInterval(expiryWatch);
    draw();
  }, 1000);

  const caveat = "This receipt is for a mandate typed here, which anyone can write. It proves nothing about the operator’s mandates.";
  fill(receiptBox, head, list, el("p", "notice", caveat), el("details", "", el("summary", "", "Receipt as JSON"), jsonBlock(receipt)));
  receiptBox.hidden = false;
}

/**
 * @param {unknown} value
 * @returns {HTMLElement}
 */
export function jsonBlock(value) {
  return el("pre", "", JSON.stringify(value, null, 2).split("\n").map(visible).join("\n"));
}
