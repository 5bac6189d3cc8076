// Lists and searches past requests.

import { button, el, fill } from "/assets/dom.js";
import { call, isPassing, isSignedOut, messageOf, whenBack } from "./api.js";
import { alertBox, badge, empty, listed, logHead, show, states, when } from "./parts.js";
import { limits, scopeHere, span } from "./scope.js";

/** @import { Log, Row } from "./api.js" */
/** @typedef {string | null} Cursor Where a list goes on: "" at its start, then a falling number, and null at its end. */
/**
 * Kept with the tab's history and out of the address. It has no rows, since their state may change and their text be erased.
 * @typedef {{search: string, filter: string, reached?: Cursor[], y?: number, row?: string, top?: number}} Place
 */
/** @typedef {{search: string, filter: string, cursors: Cursor[], back?: Place, loading?: boolean}} Query */

/** The server reads one stretch of history a call. A press reads on until it has a page, or has made this many for each list. */
const callsAtOnce = 20;
const pageSize = 25;

/** @type {(cursor: Cursor) => number} */
const depth = (cursor) => (cursor === null ? Infinity : cursor ? -Number(cursor) : -Infinity);

export function showHistory() {
  const search = Object.assign(el("input", "field"), { type: "search", ariaLabel: "Search", placeholder: "Target, agent, person, \"a phrase\"…", maxLength: 80 });
  const filter = Object.assign(el("select", "field"), { ariaLabel: "State" });
  filter.append(new Option("Any state", ""), ...Object.entries(states).map(([state, { label }]) => new Option(label, state)));
  const scope = scopeHere();
  [search.value, filter.value] = [scope.search ?? "", Object.hasOwn(states, scope.state) ? scope.state : ""];
  const form = Object.assign(el("form", "search", search, filter, el("button", "button", "Search")), { role: "search" });
  // The exact matches, and then the partial ones.
  const lists = [el("ul", "card plain-list list"), el("ul", "card plain-list list")];
  const between = el("h2", "", "Partial matches");
  const [nothing, log, problem] = [el("div", ""), el("section", "stack tight"), alertBox()];
  const status = Object.assign(el("p", "muted small"), { role: "status" });
  const more = button("button", "Show older", () => void load(asked));
  const rows = () => lists.flatMap((list) => [...list.querySelectorAll("a")]);
  /** @type {Query} */
  let asked = { search: "", filter: "", cursors: [] };
  let timer = 0;

  function keepPlace() {
    clearTimeout(timer);
    if (asked.back) return;
    const row = scrollY ? rows().find((a) => a.getBoundingClientRect().bottom > 0) : undefined;
    const { search, filter, cursors } = asked;
    const reached = cursors[0] === "" ? undefined : cursors;
    history.replaceState({ search, filter, reached, y: scrollY, row: row?.href, top: row?.getBoundingClientRect().top }, "");
  }

  /** @param {Place} place Newer requests may have come in above it, so it goes by a row if it can. */
  function returnTo({ y = 0, row, top = 0 }) {
    const anchor = rows().find((a) => a.href === row);
    scrollTo(0, anchor ? scrollY + anchor.getBoundingClientRect().top - top : y);
  }

  /** @param {Query} query */
  async function load(query) {
    if (query.loading || query !== asked) return;
    query.loading = true;
    const { search, filter, cursors, back } = query;
    fill(problem);
    fill(status, "Looking…");
    try {
      let found = 0;
      for (const [i, list] of lists.entries()) {
        /** @type {(calls: number) => boolean} */
        const wanted = (calls) =>
          back?.reached ? depth(cursors[i]) < depth(back.reached[i]) : calls < callsAtOnce && found < pageSize;
        for (let calls = 0; cursors[i] !== null && wanted(calls); calls++) {
          /** @type {{rows: Row[], next: string, log: Log}} */
          const page = await call("history", { search, filter, partial: i > 0, page: cursors[i], scope });
          if (query !== asked) return;
          list.append(...page.rows.map((row) => listed(row, badge(row.state), el("span", "muted", when(row.created)),
            scope.answer && row.waited_s ? el("span", "muted", `Answered in ${span(row.waited_s)}`) : null)));
          between.hidden = !lists[1].children.length;
          fill(log, el("h2", "", "Audit log"), logHead(page.log));
          found += page.rows.length;
          cursors[i] = page.next || null;
        }
      }
      const n = rows().length;
      more.hidden = cursors.every((cursor) => cursor === null);
      fill(status, more.hidden ? n > 0 && `${n} in all.` : `${n} so far. There are more requests to look through.`);
      fill(nothing, !n && more.hidden && (search || filter || location.hash
        ? empty("No request matches", search ? "Every word and phrase must occur in the request. Try fewer words, or any state." : "Try a wider choice.")
        : empty("No requests yet", "Each request under your mandates is kept here, with what became of it.")));
      if (back) returnTo(back);
      query.back = undefined;
      keepPlace();
    } catch (error) {
      if (isSignedOut(error)) return location.reload();
      if (query !== asked) return;
      fill(status);
      fill(problem, messageOf(error));
      if (isPassing(error)) whenBack(() => problem.textContent && void load(query));
    }
    query.loading = false;
  }

  /** @param {Place} [back] */
  function start(back) {
    if (back) [search.value, filter.value] = [back.search, back.filter];
    asked = { search: search.value, filter: filter.value, cursors: ["", search.value ? "" : null], back };
    for (const part of [...lists, nothing]) fill(part);
    between.hidden = more.hidden = true;
    keepPlace();
    void load(asked);
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start();
  });
  filter.addEventListener("change", () => start());
  for (const list of lists) list.addEventListener("click", keepPlace);
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(keepPlace, 300);
  });
  // The browser would scroll before the rows are there.
  history.scrollRestoration = "manual";
  show("History", el("h1", "", "History"), form, limits(scope, ["mandate", "answer"]), lists[0], between, lists[1], nothing, problem, el("div", "row apart", status, more), log);
  start(history.state?.search === undefined ? undefined : history.state);
}
