// Shows one request, keeps it current, and takes the answer.

import { el, fill } from "/assets/dom.js";
import { account, acts } from "./acts.js";
import { Failure, call, isSignedOut, messageOf } from "./api.js";
import { makeControls } from "./controls.js";
import { draft, keep, loadStyles, moveTo, tell } from "./draft.js";
import { follow, warn } from "./live.js";
import { countdown, link, pathOf, show, showPanel } from "./parts.js";
import { asked, budgets, isOpen, outcome, repeated, trail } from "./sheet.js";
import { signOn } from "./trip.js";

/** @import { Child } from "/assets/dom.js" */
/** @import { ActName, Attempt } from "./acts.js" */
/** @import { Question } from "./api.js" */
/** @import { Detail } from "./sheet.js" */

const maxCommentBytes = 4096;
// No event tells of a freeze, a total, an erasure by age, or the outcome of a request that this one repeats.
const rereadEveryMS = 5000;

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
 * Leaves a part alone if it reads the same, since redrawing would lose a reader's selection, and be read out again.
 * @param {HTMLElement} part
 * @param {...Child} children
 */
function redraw(part, ...children) {
  const next = el("div", "", ...children);
  if (next.textContent !== part.textContent) fill(part, ...next.childNodes);
}

/** @type {(d: Detail) => string} All that a person's choice of act rests on. */
const footing = (d) => JSON.stringify([d.state, d.erased, d.frozen, d.repeats, Boolean(d.waits)]);

/**
 * @param {Question} question
 * @param {string} [issuer] The one that signed the approver in, if any did.
 */
export async function showRequest(question, issuer) {
  const [sheet, totals, clock, log] = [el("div", "stack"), el("div", ""), el("span", ""), el("section", "stack tight")];
  const result = Object.assign(el("div", "stack"), { role: "status" });
  const controls = makeControls(perform, (act) => inDoubt() || note({ act, fate: "missed" }));
  let shown = /** @type {Detail | undefined} */ (undefined);
  let tick = /** @type {(() => boolean) | null} */ (null);
  // Reads are numbered. Only one that began after the last act ended can say that the act left no trace.
  let [begun, drawn, actEndedAt] = [0, 0, 0];
  let [busy, gone, words] = [false, false, ""];

  // What a later act is told would hide that this one may have been recorded.
  const inDoubt = () => draft.last?.fate === "sent" && drawn <= actEndedAt;

  function recount() {
    const { last } = draft;
    if (!last) return;
    const waiting = { tone: "neutral", text: `Your ${acts[last.act].noun} is under way…` };
    controls.steady(() => tell(busy ? waiting : account(last, drawn > actEndedAt ? shown : undefined)));
  }

  /** @param {Attempt} attempt */
  function note(attempt) {
    if (attempt.fate === "sent") actEndedAt = begun;
    keep({ last: attempt });
    recount();
  }

  /** @param {string} id */
  function adopt(id) {
    question = { request_id: id };
    moveTo(pathOf(id));
  }

  /** @param {Detail} d */
  function draw(d) {
    if (d.id && "fragment" in question) adopt(d.id);
    const changed = Boolean(shown && footing(shown) !== footing(d));
    shown = d;
    controls.steady(() => {
      const left = isOpen(d) ? countdown(d.left_ms) : null;
      tick = left && left.tick;
      fill(clock, left?.element);
      if (words !== (words = `${isOpen(d)} ${d.erased}`)) fill(sheet, ...asked(d, clock));
      redraw(result, repeated(d), outcome(d));
      redraw(totals, budgets(d));
      redraw(log, ...trail(d));
      controls.offer(d, changed);
      if (draft.last?.fate === "sent" && !busy && acts[draft.last.act].done(d)) controls.clear();
      if (!draft.last && !isOpen(d)) tell();
      recount();
    });
  }

  /** @returns {Promise<Detail>} */
  async function read() {
    const mine = ++begun;
    try {
      const detail = await call("inspect", question);
      if (mine > drawn && !gone) {
        drawn = mine;
        draw(detail);
      }
      return detail;
    } catch (error) {
      if (error instanceof Failure && !error.passing && !isSignedOut(error) && mine > drawn) {
        [gone, tick, shown] = [true, null, undefined];
        showRefusal(error, question);
      }
      throw error;
    }
  }

  async function refresh() {
    if (gone) return;
    try {
      await read();
    } catch (error) {
      if (gone) return;
      if (!isSignedOut(error)) warn(`${messageOf(error)} This page may be out of date.`);
      else if (!busy) location.reload();
    }
  }

  /**
   * @param {ActName} act
   * @param {string} comment
   */
  async function perform(act, comment) {
    if (inDoubt()) return refresh();
    if (new Blob([comment]).size > maxCommentBytes) {
      return note({ act, fate: "refused", why: "What you typed is longer than 4 KiB. Shorten it and try again." });
    }
    const seen = shown && footing(shown);
    /** @type {Attempt} */
    let attempt = { act, fate: "refused" };
    // The page may be behind the server, and a passkey's prompt may have been open for minutes.
    const lastLook = async () => {
      const now = await read();
      if (footing(now) !== seen && now.state !== acts[act].joins) {
        attempt.fate = "missed";
        throw new Error("The request has changed.");
      }
      keep({ last: (attempt = { act, fate: "sent" }) });
    };
    busy = true;
    note(attempt);
    try {
      const { id } = await acts[act].send({ ...question, comment }, lastLook);
      attempt.acknowledged = true;
      adopt(id);
    } catch (error) {
      const code = error instanceof Failure ? error.code : "";
      if (code === "SIGN_IN_AGAIN" || code === "ENROL_FIRST" || isSignedOut(error)) {
        attempt = { act, fate: "signed-out" };
        keep({ last: attempt });
        if (!issuer) return location.reload();
        try {
          return await signOn(issuer, { fresh: code === "ENROL_FIRST" });
        } catch (cause) {
          attempt = { act, fate: "refused", why: messageOf(cause) };
        }
      } else if (attempt.fate === "refused" || (attempt.fate === "sent" && error instanceof Failure && !error.passing)) {
        // A rejection's message quotes comments, which the page shows where they can be erased.
        attempt = { act, fate: "refused", why: code === "REJECTED" ? "" : messageOf(error) };
      }
    }
    busy = false;
    note(attempt);
    await refresh();
  }

  try {
    await Promise.all([read(), loadStyles()]);
  } catch (error) {
    if (gone) return;
    throw error;
  }
  show("Request", result, sheet, totals, controls.element, log);
  follow(refresh, (row) => ("fragment" in question || question.request_id === row.id) && refresh(), { whileHidden: false });
  setInterval(() => controls.steady(() => tick && !tick() && refresh()), 1000);
  setInterval(() => document.hidden || refresh(), rereadEveryMS);
}
