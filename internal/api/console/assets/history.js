// Lists and searches past requests.

import { button, el, fill } from "/assets/dom.js";
import { call, isSignedOut, messageOf } from "./api.js";
import { alertBox, badge, empty, listed, logHead, show, states, when } from "./parts.js";

/** @import { Log, Row } from "./api.js" */

/** The server reads one stretch of history a call. A press reads on until it has a page, or has made this many. */
const callsAtOnce = 20;
const pageSize = 25;

export function showHistory() {
  const search = Object.assign(el("input", "field"), { type: "search", ariaLabel: "Search", placeholder: "Target, summary, caller, id…", maxLength: 80 });
  const filter = Object.assign(el("select", "field"), { ariaLabel: "State" });
  filter.append(new Option("Any state", ""), ...Object.entries(states).map(([state, { label }]) => new Option(label, state)));
  // Kept with the tab's history and out of the address, so that Back returns to the same search.
  [search.value, filter.value] = history.state ?? ["", ""];
  const form = Object.assign(el("form", "search", search, filter, el("button", "button", "Search")), { role: "search" });
  const [list, nothing, log, problem] = [el("ul", "card plain-list list"), el("div", ""), el("section", "stack tight"), alertBox()];
  const status = Object.assign(el("p", "muted small"), { role: "status" });
  const more = button("button", "Show older", () => void load(asked));
  let asked = { search: "", filter: "", page: "" };
  let loading = /** @type {object | null} */ (null);

  /** @param {typeof asked} query */
  async function load(query) {
    if (loading === query) return;
    loading = query;
    fill(problem);
    fill(status, "Looking…");
    try {
      for (let calls = 0, found = 0; calls < callsAtOnce && found < pageSize; calls++) {
        /** @type {{rows: Row[], next: string, log: Log}} */
        const page = await call("history", query);
        if (query !== asked) return;
        list.append(...page.rows.map((row) => listed(row, badge(row.state), el("span", "muted", when(row.created)))));
        fill(log, el("h2", "", "Audit log"), logHead(page.log));
        found += page.rows.length;
        if (!(query.page = page.next)) break;
      }
      const n = list.children.length;
      fill(status, query.page ? `${n} so far. There are older requests to look through.` : n > 0 && `${n} in all.`);
      fill(nothing, !n && !query.page && (query.search || query.filter
        ? empty("No request matches", "Every word must occur in the request. Try fewer words, or any state.")
        : empty("No requests yet", "Each request under your mandates is kept here, with what became of it.")));
    } catch (error) {
      if (isSignedOut(error)) return location.reload();
      if (query !== asked) return;
      fill(status);
      fill(problem, messageOf(error));
    }
    more.hidden = !query.page;
    loading = null;
  }

  function start() {
    asked = { search: search.value, filter: filter.value, page: "" };
    history.replaceState([search.value, filter.value], "");
    fill(list);
    fill(nothing);
    more.hidden = true;
    void load(asked);
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start();
  });
  filter.addEventListener("change", start);
  show("History", el("h1", "", "History"), form, list, nothing, problem, el("div", "row apart", status, more), log);
  start();
}
