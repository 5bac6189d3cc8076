// Runs the form. An answer is shown only while the editors hold the very texts that it is about.

import { el, fill, find } from "/assets/dom.js";
import * as api from "./api.js";
import { Editor } from "./editor.js";
import { showExplanation } from "./explanation.js";
import { outdateProblems, showProblems } from "./problems.js";
import { showDecision, showReceipt, showValidation, showVerdict } from "./result.js";
import { verify } from "./verify.js";

const form = find("#form", HTMLFormElement);
const keyField = find("#key", HTMLInputElement);
const checkButton = find("#check", HTMLButtonElement);
const mandate = new Editor(find("#mandate", HTMLElement), () => {
  outdateProblems();
  edited();
});
const action = new Editor(find("#action", HTMLElement), edited);
const editors = { mandate, action };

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
  showVerdict("neutral", withAction ? "Checking…" : "Validating…", "Waiting for the server.");
  try {
    const validation = await api.validate(text, key);
    const decision = withAction ? await api.check(text, actionText, key) : null;
    const outline = decision && (await api.explain(text, actionText, key).catch((/** @type {Error} */ error) => error));
    const shown = decision && { decision, action: actionText, mandateDigest: validation.mandate_digest };
    const findings = shown && decision.receipt && (await verify(decision.receipt, shown, api.keys));
    if (question !== mine) return;

    problemMarks = { text, marks: showProblems(validation.problems, editors) };
    mandate.mark([...problemMarks.marks, ...(decision ? showDecision(decision, editors) : [])]);
    if (!decision) showValidation(validation);
    if (decision && outline) showExplanation(outline, decision, mandate);
    if (decision?.receipt && findings) showReceipt(decision.receipt, findings);
  } catch (error) {
    if (question !== mine) return;
    if (error instanceof api.KeyNeeded) return askForKey(key ? error.message : "");
    showVerdict("bad", "No answer", /** @type {Error} */ (error).message);
  }
  // Scrolling under someone who checks as they type would take their place from them.
  if (!(document.activeElement instanceof HTMLTextAreaElement)) find("#result", HTMLElement).scrollIntoView({ block: "nearest" });
}

/** @param {string} refusal */
function askForKey(refusal) {
  showVerdict("warn", refusal ? "Key not accepted" : "Key needed", refusal || "Enter a caller’s key above, then ask again.");
  find("#key-prompt", HTMLElement).hidden = false;
  keyField.focus();
}

/**
 * Each template keeps its own edits, so that looking at another loses nothing.
 * @param {api.Template[]} templates
 */
function offer(templates) {
  let draft = { mandate: "", action: "" };
  const chips = templates.map((template) => {
    const own = { ...template };
    const radio = Object.assign(el("input", ""), { type: "radio", name: "template", value: template.id });
    radio.addEventListener("change", () => {
      Object.assign(draft, { mandate: mandate.text, action: action.text });
      draft = own;
      mandate.load(own.mandate, template.mandate);
      action.load(own.action, template.action);
      question = null;
      problemMarks = { text: "", marks: showProblems([], editors) };
      showVerdict("neutral", "Nothing checked yet", "Check the action to see the outcome, the deciding clause and a signed receipt.");
    });
    return el("label", "chip", radio, template.title);
  });
  fill(find("#templates", HTMLElement), ...chips);
  find("#templates input", HTMLInputElement).click();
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
