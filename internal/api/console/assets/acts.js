// What an approver can do to a request, and the words for what came of it.

import { call } from "./api.js";
import { ceremony, supported } from "./passkey.js";
import { verdict } from "./sheet.js";

/** @import { State } from "./api.js" */
/** @import { Detail } from "./sheet.js" */

/** @typedef {"reject" | "approve" | "withdraw" | "done" | "undone"} ActName */
/**
 * @typedef {object} Act
 * @property {string} label
 * @property {string} tone
 * @property {string} noun
 * @property {(d: Detail) => boolean} offered
 * @property {(body: object, lastLook: () => Promise<void>) => Promise<{id: string}>} send Calls `lastLook` just before it writes.
 * @property {(d: Detail) => boolean} done Whether the server has it.
 * @property {State} [joins] A state in which it still means the same, as a second rejection does.
 * @property {{title: string, text: string, yes: string}} [confirm]
 */
/**
 * The person's last act. "missed" was aimed at a request that then changed. Whether "sent" was recorded is the server's to say.
 * @typedef {{
 *   act: ActName, fate: "missed" | "refused" | "signed-out" | "sent", why?: string, acknowledged?: boolean, cleared?: boolean
 * }} Attempt
 */

/** @type {(route: string) => Act["send"]} */
const post = (route) => (body, lastLook) => lastLook().then(() => call(route, body));

/** @type {(approved: boolean) => Act["done"]} */
const answered = (approved) => (d) => Boolean(d.answers?.some((a) => a.mine && a.approved === approved));

/** @type {(route: string, state: State, verb: string) => Act} */
const settling = (route, state, verb) => ({
  label: `It ${verb}…`, tone: "neutral", noun: "note", offered: (d) => d.state === "granted", send: post(route),
  done: (d) => Boolean(d.settled_by_me) && d.state === state,
  confirm: { title: `Record that it ${verb}?`, text: "Your name and note go into the audit log. This cannot be changed.", yes: "Record it" },
});

/** @type {Record<ActName, Act>} */
export const acts = {
  reject: {
    label: "Reject", tone: "bad", noun: "rejection", offered: (d) => d.state === "pending",
    send: post("reject"), done: answered(false), joins: "rejected",
  },
  approve: {
    label: "Approve with passkey", tone: "good", noun: "approval",
    offered: (d) => supported && d.state === "pending" && !d.erased && !d.waits && !d.frozen,
    send: (body, lastLook) => ceremony("approve", body, lastLook), done: answered(true),
  },
  withdraw: {
    label: "Withdraw the approval…", tone: "bad", noun: "withdrawal", offered: (d) => d.state === "approved",
    send: post("reject"), done: answered(false), joins: "rejected",
    confirm: {
      title: "Withdraw the approval?", yes: "Withdraw it",
      text: "This rejects the request for good, whoever approved it. It works only if the tool has not gone ahead yet.",
    },
  },
  done: settling("settle/done", "succeeded", "happened"),
  undone: settling("settle/undone", "failed", "did not happen"),
};

/**
 * Says what came of an act.
 * @param {Attempt} attempt
 * @param {Detail} [d] The request as it was read after the act, if it has been.
 * @returns {{tone: string, text: string}}
 */
export function account({ act, fate, why, acknowledged }, d) {
  const { noun, done, offered, joins } = acts[act];
  /** @type {(tone: string, ...sentences: (string | false | undefined)[]) => {tone: string, text: string}} */
  const say = (tone, ...sentences) => ({ tone, text: sentences.filter(Boolean).join(" ") });
  const now = d && (d.state !== "pending" || Boolean(d.frozen)) && verdict(d).meaning;
  if (d ? done(d) && (fate === "sent" || fate === "missed") : acknowledged) return say("neutral", `Your ${noun} was recorded.`, now);
  if (fate === "sent") {
    const unknown = `No reply came, so it is not known whether your ${noun} was recorded.`;
    if (!d) return say("warn", unknown, "This page will say once it can ask the server.");
    // A link that has run out does not lead to the request that it opened.
    if (!d.id && d.state === "expired") return say("warn", unknown, "The link has expired since. Look for it in History.");
  }
  const tooLate = joins && d && ["granted", "succeeded", "failed"].includes(d.state);
  const again = d && offered(d);
  return say("bad", `Your ${noun} was not recorded.`,
    tooLate ? "It came too late to stop this." : fate === "missed" ? "The request changed first." : (!d || again || !now) && why,
    fate === "signed-out" && "You had to sign in first, and what you typed is kept.",
    fate === "signed-out" && again && "Your answer has not been given yet.",
    fate === "sent" && again && "It did not reach the server, so you can try again.",
    fate === "missed" && again && "Read it again before you answer.", now);
}
