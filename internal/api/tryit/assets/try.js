// Runs the form. An answer is shown only while the editors hold the very texts that it is about.

import { el, fill, find } from "/assets/dom.js";
import * as api from "./api.js";
import { Draft, keep, recall } from "./drafts.js";
import { Editor } from "./editor.js";
import { showExplanation } from "./explanation.js";
import { outdateProblems, revealProblems, showProblems } from "./problems.js";
import { showDecision, showReceipt, showValidation, showVerdict } from "./result.js";
import { nextForAction, nextForMandate, offerTakeaway } from "./takeaway.js";
import { verify } from "./verify.js";

const form = find("#form", HTMLFormElement);
const keyField = find("#key", HTMLInputElement);
const userField = find("#user", HTMLTextAreaElement);
const callerField = find("#caller", HTMLInputElement);
const checkButton = find("#check", HTMLButtonElement);
const mandate = new Editor(find("#mandate", HTMLElement), () => {
  outdateProblems();
  edited();
});
const action = new Editor(find("#action", HTMLElement), edited);
const editors = { mandate, action };

/** The id of the starter that is being edited. */
let starter = "";
const closeAdvice = [
  offerTakeaway(mandate, () => nextForMandate(starter)),
  offerTakeaway(action, () => nextForAction(starter)),
];

/** The question whose answer is awaited or shown. An edit or a newer question takes its place. */
let question = /** @type {symbol | null} */ (null);

/** The marks that depend on the mandate alone, and so outlast an edit of the action. */
let problemMarks = { text: "", marks: /** @type {Parameters<Editor["mark"]>[0]} */ ([]) };

function edited() {
  mandate.mark(problemMarks.text === mandate.text ? problemMarks.marks : []);
  action.mark([]);
  if (question) showVerdict("neutral", "Edited since the last answer", "Check or validate again to see what holds now.");
  question = null;
}

/** @param {boolean} withAction */
async function ask(withAction) {
  edited();
  const mine = (question = Symbol());
  const [text, actionText, key] = [mandate.text, action.text, keyField.value.trim()];
  const askers = { user_json: userField.value.trim(), caller: callerField.value.trim() };
  const result = find("#result", HTMLElement);
  const empty = !text.trim() ? "mandate" : withAction && !actionText.trim() && "action";
  if (empty) {
    if (empty === "mandate") showProblems([], editors);
    showVerdict("warn", `The ${empty} is empty`, "Write or paste one, or press Reset to bring back the starter’s.");
    return result.scrollIntoView({ block: "nearest" });
  }
  let pressing = /** @type {api.Problem[]} */ ([]);
  showVerdict("neutral", withAction ? "Checking…" : "Validating…", "Waiting for the server.");
  try {
    const validation = await api.validate(text, key);
    // Check takes only a verified user and caller, so for supposed ones the explanation is the whole answer.
    const supposed = withAction && (askers.user_json || askers.caller) ? await api.explain(text, actionText, key, askers) : null;
    const checked = supposed ?? (withAction ? await api.check(text, actionText, key) : null);
    const outline = supposed ?? (checked && (await api.explain(text, actionText, key).catch((/** @type {Error} */ error) => error)));
    // So it is for an action with budgets, which Check denies as a mandate typed here has no totals.
    /** @type {api.Decision | null} */
    const decision = checked?.code === "not_charged" && !(outline instanceof Error) ? outline : checked;
    const shown = decision && { decision, action: actionText, mandateDigest: validation.mandate_digest };
    const findings = shown && decision.receipt && (await verify(decision.receipt, shown, api.keys));
    if (question !== mine) return;

    problemMarks = { text, marks: showProblems(validation.problems, editors) };
    // The explanation is a second reply, so it is used only if it agrees with the decision.
    const failed = outline instanceof Error;
    const agrees = !failed && outline?.outcome === decision?.outcome && outline?.code === decision?.code;
    const agreed = agrees ? outline : null;
    mandate.mark([...(decision ? showDecision(decision, agreed, editors) : []), ...problemMarks.marks]);
    if (!decision) showValidation(validation);
    if (outline && (failed || agreed)) showExplanation(outline, mandate);
    if (!decision || !validation.valid) pressing = validation.problems;
    if (decision?.receipt && findings) showReceipt(decision.receipt, findings);
  } catch (error) {
    if (question !== mine) return;
    if (error instanceof api.KeyNeeded) return askForKey(key ? error.message : "");
    showVerdict("bad", "No answer", /** @type {Error} */ (error).message);
  }
  // Scrolling under someone who checks as they type would take their place from them.
  if (!(document.activeElement instanceof HTMLTextAreaElement)) result.scrollIntoView({ block: "nearest" });
  if (pressing.length) revealProblems(pressing, mandate);
}

/** @param {string} refusal */
function askForKey(refusal) {
  showVerdict("warn", refusal ? "Key not accepted" : "Key needed", refusal || "Enter a caller’s key above, then ask again.");
  find("#key-prompt", HTMLElement).hidden = false;
  keyField.focus();
}

/**
 * Each template keeps its own edits and their history, so that looking at another loses nothing.
 * @param {api.Template[]} templates
 */
function offer(templates) {
  const choices = templates.map(({ id, title, ...texts }) => {
    const drafts = [new Draft(`${id}.mandate`, texts.mandate), new Draft(`${id}.action`, texts.action)];
    const radio = Object.assign(el("input", ""), { type: "radio", name: "template", value: id });
    const choose = () => {
      [radio.checked, starter, question] = [true, id, null];
      mandate.load(drafts[0]);
      action.load(drafts[1]);
      userField.value = recall(`${id}.user`) ?? texts.user;
      callerField.value = recall(`${id}.caller`) ?? "";
      find("#askers", HTMLDetailsElement).open = Boolean(userField.value || callerField.value);
      for (const close of closeAdvice) close();
      problemMarks = { text: "", marks: showProblems([], editors) };
      const invitation = "Check the action to see the outcome, the deciding clause and a signed receipt.";
      showVerdict("neutral", "Nothing checked yet", invitation);
    };
    radio.addEventListener("change", () => {
      keep("starter", id);
      choose();
    });
    return { id, choose, chip: el("label", "chip", radio, title) };
  });
  fill(find("#templates", HTMLElement), ...choices.map(({ chip }) => chip));
  (choices.find(({ id }) => id === recall("starter")) ?? choices[0]).choose();
}

for (const field of [userField, callerField]) {
  field.addEventListener("input", () => {
    keep(`${starter}.${field.id}`, field.value);
    edited();
  });
}
form.addEventListener("submit", (event) => {
  event.preventDefault();
  void ask(event.submitter === checkButton);
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit(checkButton);
});
api.templates().then(offer, (error) => showVerdict("bad", "The templates did not load", error.message));
