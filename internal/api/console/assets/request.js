// Shows one request, keeps it current, and takes the answer.

import { button, el, fill } from "/assets/dom.js";
import { Failure, call, isSignedOut, messageOf } from "./api.js";
import { noPasskeys } from "./entry.js";
import { follow, warn } from "./live.js";
import { alertBox, countdown, link, pathOf, show, showPanel } from "./parts.js";
import { ceremony, supported } from "./passkey.js";
import { asked, budgets, outcome, trail } from "./sheet.js";
import { keptComment, signOn } from "./trip.js";

/** @import { Detail, Question } from "./api.js" */

const maxCommentBytes = 4096;
// No event says that a total has moved.
const totalsEveryMS = 15_000;

/** @type {Record<string, string>} */
const refusals = {
  TOKEN_EXPIRED: "This preview has expired",
  ALREADY_USED: "This preview was used already",
  NOW_DENIED: "The mandate no longer allows this",
  REJECTED: "This was rejected",
};

/**
 * @param {Failure} failure
 * @param {Question} question
 */
function showRefusal(failure, question) {
  const altered = ["TOKEN_INVALID", "ACTION_CHANGED", "EFFECTS_CHANGED"].includes(failure.code) || failure.status === 400;
  const back = link("", "/approvals", "Go to the inbox");
  if (altered && "fragment" in question) {
    showPanel("This link cannot be trusted", "It was changed, cut short or made by another server, so nothing in it is shown. Ask for a new one.", back);
  } else {
    showPanel(refusals[failure.code] ?? "This request cannot be shown", failure.message, back);
  }
}

/**
 * @param {Question} question
 * @param {string} [issuer] The one that signed the approver in, if any did.
 */
export async function showRequest(question, issuer) {
  const [sheet, clock, log, problem] = [el("div", "stack"), el("span", ""), el("section", "stack tight"), alertBox()];
  const totals = el("div", "card");
  const result = Object.assign(el("div", "result"), { role: "status", tabIndex: -1 });
  const comment = Object.assign(el("textarea", "field"), { id: "comment", rows: 2 });
  const reject = button("button reject bad", "Reject", () => answer((body) => call("reject", body)));
  const approve = button("button approve good", "Approve with passkey", () => answer((body) => ceremony("approve", body)));
  const form = Object.assign(el("section", "card card-body stack tight",
    Object.assign(el("label", "", el("strong", "", "Comment"), el("span", "muted", " (optional, sent to the caller)")), { htmlFor: "comment" }),
    comment, !supported && noPasskeys(), problem, el("div", "answers", reject, approve)), { ariaLabel: "Your answer" });
  const kept = keptComment();
  comment.value = kept ?? "";
  let [reads, drawn, told, counted] = [0, "", "", ""];
  let tick = /** @type {(() => boolean) | null} */ (null);

  /** @param {Detail} d */
  function draw(d) {
    if (d.id && "fragment" in question) {
      question = { request_id: d.id };
      history.replaceState(null, "", pathOf(d.id));
    }
    const open = d.state === "pending" || d.state === "approved";
    const left = open ? countdown(d.left_ms) : null;
    tick = left && left.tick;
    fill(clock, left?.element);
    // Redrawing what has not changed would lose a reader's selection, and be read out again.
    if (drawn !== (drawn = `${open} ${d.erased}`)) fill(sheet, ...asked(d, clock));
    if (told !== (told = JSON.stringify([d.state, d.answers, d.report, d.progress, d.waits, d.released]))) fill(result, outcome(d));
    if (counted !== (counted = JSON.stringify(d.budgets ?? []))) fill(totals, budgets(d));
    totals.hidden = !d.budgets;
    fill(log, ...trail(d));
    form.hidden = !open;
    approve.hidden = !supported || d.erased || d.state !== "pending" || Boolean(d.waits);
  }

  /** @returns {Promise<boolean>} Whether there is a request to show. */
  async function read() {
    const mine = ++reads;
    try {
      const detail = await call("inspect", question);
      if (mine === reads) draw(detail);
      return true;
    } catch (error) {
      if (!(error instanceof Failure) || error.passing || isSignedOut(error)) throw error;
      if (mine === reads) {
        tick = null;
        showRefusal(error, question);
      }
      return false;
    }
  }

  const refresh = () => read().catch((error) => (isSignedOut(error) ? location.reload() : warn(`${messageOf(error)} This page may be out of date.`)));

  /** @param {(body: object) => Promise<{id: string}>} send */
  async function answer(send) {
    if (reject.ariaDisabled) return;
    if (new Blob([comment.value]).size > maxCommentBytes) return fill(problem, "The comment is longer than 4 KiB. Shorten it and answer again.");
    reject.ariaDisabled = approve.ariaDisabled = "true";
    fill(problem);
    try {
      const { id } = await send({ ...question, comment: comment.value });
      question = { request_id: id };
      history.replaceState(null, "", pathOf(id));
      comment.value = "";
      form.querySelector(".notice.good")?.remove();
      await refresh();
      result.focus();
    } catch (error) {
      const [code, unsure] = error instanceof Failure ? [error.code, error.passing] : ["", false];
      if (issuer && (code === "SIGN_IN_AGAIN" || code === "ENROL_FIRST" || isSignedOut(error))) {
        await signOn(issuer, { fresh: code === "ENROL_FIRST", comment: comment.value }).catch((cause) => fill(problem, messageOf(cause)));
      } else {
        fill(problem, messageOf(error), unsure && " Your answer may not have been recorded. It is safe to give it again.");
        await refresh();
      }
    }
    reject.ariaDisabled = approve.ariaDisabled = null;
  }

  if (!(await read())) return;
  show("Request", result, sheet, totals, form, log);
  if (kept !== undefined) {
    form.prepend(el("p", "notice good", "You are signed in. Your answer has not been given yet."));
    comment.focus();
  }
  follow(refresh, (row) => ("fragment" in question || question.request_id === row.id) && refresh(), { whileHidden: false });
  setInterval(() => tick && !tick() && refresh(), 1000);
  setInterval(() => tick && !totals.hidden && !document.hidden && refresh(), totalsEveryMS);
}
