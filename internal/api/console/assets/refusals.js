// Lists the refusals behind a figure of the Activity page.

import { button, el, fill } from "/assets/dom.js";
import { call, isSignedOut, messageOf } from "./api.js";
import { counted } from "./chart.js";
import { alertBox, empty, link, said, show, when } from "./parts.js";
import { limits, scopeHere } from "./scope.js";

/** @import { Field } from "./api.js" */
/** @typedef {{action: string, outcome: string, shadow: boolean, count: number, first: string, last: string, fields: Field[]}} Refusal */

const outcomes = new Map([["deny", "Denied"], ["escalate", "Needs approval"]]);

/** @type {(refusal: Refusal) => HTMLElement} */
function row({ action, outcome, shadow, count, first, last, fields }) {
  const [from, to] = [when(first), when(last)];
  return el("li", "listed refused",
    el("div", "listed-text", el("code", "", said(action)),
      el("dl", "row small", ...fields.map(({ Label, Value }) => el("div", "", el("dt", "muted", Label), " ", el("dd", "", said(Value)))))),
    el("span", "listed-aside small",
      el("span", "row", count > 1 && el("strong", "", `${count.toLocaleString()} times`), shadow && el("span", "badge neutral", "Shadow run"),
        el("span", `badge ${outcome === "escalate" ? "warn" : "bad"}`, outcomes.get(outcome) ?? "Error")),
      el("span", "muted", from), to.textContent !== from.textContent && el("span", "muted", "to ", to)));
}

export function showRefusals() {
  const scope = scopeHere();
  const [list, nothing, problem] = [el("ul", "card plain-list list"), el("div", ""), alertBox()];
  const status = Object.assign(el("p", "muted small"), { role: "status" });
  const more = button("button", "Show older", () => void load());
  let [page, total, loading] = ["", 0, false];

  async function load() {
    if (loading) return;
    loading = true;
    fill(problem);
    try {
      /** @type {{rows: Refusal[], next: string}} */
      const { rows, next } = await call("refusals", { scope, page });
      list.append(...rows.map(row));
      [page, total, more.hidden] = [next, rows.reduce((sum, { count }) => sum + count, total), !next];
      fill(status, total > 0 && `${counted(total, "refusal")} ${next ? "so far" : "in all"}.`);
      fill(nothing, !total && !next && empty("No refusal is on record for this", "Refusals are kept only while the server records them, and Previews never are."));
    } catch (error) {
      if (isSignedOut(error)) return location.reload();
      fill(problem, messageOf(error));
      more.hidden = !page;
    }
    loading = false;
  }

  more.hidden = true;
  show("Refusals", el("div", "row apart", el("h1", "", "Refusals"), link("small", "/approvals/activity", "All activity")),
    limits(scope, ["mandate", "clause", scope.code === "clause" ? "" : "code", "subject", "caller"]),
    list, nothing, problem, el("div", "row apart", status, more));
  void load();
}
