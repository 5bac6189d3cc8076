// Lists what is waiting. Nothing can be answered from here: that takes opening it.

import { el } from "/assets/dom.js";
import { follow } from "./live.js";
import { countdown, empty, listed, show } from "./parts.js";

/** @import { Row } from "./api.js" */

export function showInbox() {
  /** @type {Map<string, {item: HTMLElement, tick: () => boolean, shown: string}>} */
  const waiting = new Map();
  const list = el("ul", "card plain-list list");
  const count = Object.assign(el("p", "muted", "Loading…"), { role: "status" });
  const nothing = empty("Nothing is waiting for you", "A request appears here as soon as an agent asks.");
  list.hidden = nothing.hidden = true;
  show("Inbox", el("div", "stack tight", el("h1", "", "Inbox"), count), list, nothing);

  /** @param {string} id */
  function drop(id) {
    waiting.get(id)?.item.remove();
    waiting.delete(id);
  }

  /** @param {Row} row */
  function take(row) {
    if (row.state !== "pending") return drop(row.id);
    const [before, shown] = [waiting.get(row.id), JSON.stringify([row.progress, row.waits])];
    if (before?.shown === shown) return;
    const { element, tick } = countdown(row.left_ms);
    const item = listed(row, element);
    waiting.set(row.id, { item, tick, shown });
    if (before) before.item.replaceWith(item);
    else list.append(item); // at the end, so that nothing moves under a pointer
  }

  function recount() {
    const n = waiting.size;
    [list.hidden, nothing.hidden] = [n === 0, n > 0];
    count.textContent = n ? `${n} waiting for an answer, oldest first.` : "You are up to date.";
    document.title = `${n ? `(${n}) ` : ""}Inbox · Writ`;
  }

  follow((pending) => {
    const ids = new Set(pending.map((row) => row.id));
    for (const id of waiting.keys()) if (!ids.has(id)) drop(id);
    pending.reverse().forEach(take);
    recount();
  }, (row) => {
    take(row);
    recount();
  }, { whileHidden: true });

  setInterval(() => {
    const before = waiting.size;
    for (const [id, { tick }] of waiting) if (!tick()) drop(id);
    if (waiting.size !== before) recount();
  }, 1000);
}
